#include "core/placement.h"

#include <algorithm>

namespace gm {
namespace {

// Measured with an H100 on PCIe 5 and 16 server cores. Near the crossover OpenBLAS seldom reaches
// this rate, so a close call stays on the host.
constexpr double kHostFloatFlopsPerThread = 80e9;              // double has half
constexpr double kFlopsThatRepayAThread = 2.0 * 64 * 64 * 64;  // as OpenBLAS reckons
constexpr double kLinesThatRepayAThread = 16;  // it shares out rows and columns of C, never k
constexpr double kBusBytesPerSecond = 40e9;
constexpr double kStagedBytesPerThread = 5e9;
constexpr double kGpuFlops = 40e12;
constexpr double kRoundTripSeconds = 30e-6;  // beyond what OpenBLAS takes to start its threads
constexpr double kWakingTheCrewSeconds = 90e-6;

double host_seconds(const Shape& shape, int threads) {
  const double flops_each = shape.flops() / static_cast<double>(shape.batch);
  const auto lines = static_cast<double>(std::max(shape.m, shape.n));
  const double useful =
      std::min(flops_each / kFlopsThatRepayAThread, lines / kLinesThatRepayAThread);
  const double used = std::clamp<double>(useful, 1, threads);
  return shape.flops() * (shape.in_double() ? 2 : 1) / (kHostFloatFlopsPerThread * used);
}

// Copies and kernels run side by side, but never perfectly, so their times are added.
double gpu_seconds(const Shape& shape, const Residence& residence, int threads) {
  const auto seconds_for = [&](double elements, Memory memory) {
    const double staged = std::min(kBusBytesPerSecond, kStagedBytesPerThread * threads);
    return elements * shape.element_bytes /
           (memory == Memory::kOrdinary ? staged : kBusBytesPerSecond);
  };
  const double terms = static_cast<double>(shape.k) * static_cast<double>(shape.batch);
  const double waking = residence.any(Memory::kOrdinary) ? kWakingTheCrewSeconds : 0;
  return kRoundTripSeconds + waking + shape.flops() / kGpuFlops +
         seconds_for(static_cast<double>(shape.m) * terms, residence.a) +
         seconds_for(static_cast<double>(shape.n) * terms, residence.b) +
         seconds_for(shape.outputs() * (shape.reads_output ? 2 : 1), residence.c);
}

}  // namespace

const char* reason_to_stay_on_host(const Shape& shape, const Residence& residence,
                                   const Machine& machine) {
  if (residence.any(Memory::kDevice) || residence.all(Memory::kManaged)) return nullptr;
  if (shape.operation != Operation::kProduct) return "each element is used once";
  // Pinned memory shows that CUDA has been started.
  if (shape.flops() <= kSmallFlops && !residence.all(Memory::kPinned)) {
    return "small, and in host memory";
  }
  const int threads = machine.host_threads;
  return host_seconds(shape, threads) < gpu_seconds(shape, residence, threads)
             ? "copying to the GPU would take longer"
             : nullptr;
}

}  // namespace gm
