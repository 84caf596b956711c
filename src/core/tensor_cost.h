// The part of routing that weighs the tensor-core schemes against cuBLAS.
#pragma once
#include <optional>

#include "core/kernel.h"
#include "core/shape.h"

namespace gm {

// Below this k the schemes' fixed errors would exceed the classical bound.
constexpr int kLeastSchemeDepth = 64;

// The moduli that the INT8 scheme needs for most data.
constexpr int least_moduli(bool in_double, bool is_complex) {
  if (!in_double) return 7;
  return is_complex ? 15 : 14;
}

// Whether a scheme takes the element type.
bool has_scheme(Kernel scheme, const Shape& shape);

// The fastest scheme for a product on a Hopper GPU, unless cuBLAS is as fast.
std::optional<Kernel> scheme_that_beats_cublas(const Shape& shape);

// How long a product that is not thin takes, if its kernels have so much scratch.
double product_seconds(const Shape& shape, int64_t scratch);

// A scheme's time once the data is checked, as a share of the time of its fallback.
double scheme_cost(Kernel scheme, const Shape& shape);

}  // namespace gm
