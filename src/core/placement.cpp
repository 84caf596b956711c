#include "core/placement.h"

namespace gm {
namespace {

constexpr double kHostFlopsPerThread = 64e9;  // OpenBLAS in float; double is half
constexpr double kBusBytesPerSecond = 9e9;    // a plain copy of ordinary memory
constexpr double kGpuFlops = 40e12;
constexpr double kRoundTripSeconds = 100e-6;
// Up to 512^3 a product is over long before CUDA would have started.
constexpr double kSmallFlops = 2.0 * 512 * 512 * 512;

}  // namespace

const char* reason_to_stay_on_host(const Shape& shape, const Residence& residence,
                                   const Machine& machine) {
  if (residence.any(Memory::kDevice) || residence.all(Memory::kManaged)) return nullptr;
  if (shape.operation != Operation::kProduct) return "each element is used once";
  if (shape.flops() <= kSmallFlops) return "small, and in host memory";
  const double inputs = static_cast<double>(shape.m + shape.n) * static_cast<double>(shape.k) *
                        static_cast<double>(shape.batch);
  const double bytes =
      (inputs + shape.outputs() * (shape.reads_output ? 2 : 1)) * shape.element_bytes;
  const double gpu = kRoundTripSeconds + bytes / kBusBytesPerSecond + shape.flops() / kGpuFlops;
  const double host =
      shape.flops() * shape.element_bytes / (4 * kHostFlopsPerThread * machine.host_threads);
  return host < gpu ? "copying to the GPU would take longer" : nullptr;
}

}  // namespace gm
