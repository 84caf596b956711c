// Everything that can compute a problem, by name.
#pragma once
#include <array>
#include <cstdint>

namespace gm {

enum class Kernel : uint8_t {
  kOpenBlas,
  kHostLoop,
  kCublas,
  kScale,
  kHadamard,
  kDot,
  kFmaTiles,
  kMmaTiles,
  kFewColumns,
  kFewTerms,
  kFp16Split,
  kInt8Residue,
  kInt8Strassen,
  kFp64Tiles,
};

// What gm_last_route() says, in the order of the enum. The word after the space is the kernel's
// name in the `kernel` option.
inline constexpr std::array kRouteNames{
    "host openblas",  "host loop",        "gpu cublas",        "gpu scale",       "gpu hadamard",
    "gpu dot",        "gpu fma-tiles",    "gpu mma-tiles",     "gpu few-columns", "gpu few-terms",
    "gpu fp16-split", "gpu int8-residue", "gpu int8-strassen", "gpu fp64-tiles",
};

constexpr const char* route_name(Kernel kernel) { return kRouteNames[static_cast<int>(kernel)]; }
constexpr bool runs_on_gpu(Kernel kernel) { return kernel >= Kernel::kCublas; }

}  // namespace gm
