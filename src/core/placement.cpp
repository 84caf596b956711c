#include "core/placement.h"

#include <algorithm>

namespace gm {
namespace {

// Measured with an H100 on PCIe 5 and 16 server cores. The host's rate is the best seen, so that a
// close call stays there.
constexpr double kHostFloatFlopsPerThread = 100e9;             // double has half
constexpr double kFlopsThatRepayAThread = 2.0 * 64 * 64 * 64;  // as OpenBLAS reckons
constexpr double kBusBytesPerSecond = 40e9;
constexpr double kStagedBytesPerThread = 5e9;
constexpr double kGpuFlops = 40e12;
constexpr double kRoundTripSeconds = 150e-6;

double host_seconds(const Shape& shape, int threads) {
  const double flops_each = shape.flops() / static_cast<double>(shape.batch);
  const double used = std::clamp<double>(flops_each / kFlopsThatRepayAThread, 1, threads);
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
  return kRoundTripSeconds + shape.flops() / kGpuFlops +
         seconds_for(static_cast<double>(shape.m) * terms, residence.a) +
         seconds_for(static_cast<double>(shape.n) * terms, residence.b) +
         seconds_for(shape.outputs() * (shape.reads_output ? 2 : 1), residence.c);
}

}  // namespace

const char* reason_to_stay_on_host(const Shape& shape, const Residence& residence,
                                   const Machine& machine) {
  if (residence.any(Memory::kDevice) || residence.all(Memory::kManaged)) return nullptr;
  if (shape.operation != Operation::kProduct) return "each element is used once";
  if (shape.flops() <= kSmallFlops) return "small, and in host memory";
  const int threads = machine.host_threads;
  return host_seconds(shape, threads) < gpu_seconds(shape, residence, threads)
             ? "copying to the GPU would take longer"
             : nullptr;
}

}  // namespace gm
