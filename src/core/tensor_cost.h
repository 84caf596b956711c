// The part of routing that weighs the tensor-core schemes against cuBLAS.
#pragma once
#include <optional>

#include "core/kernel.h"
#include "core/shape.h"

namespace gm {

// Below this k the schemes' fixed errors would exceed the classical bound.
constexpr int kLeastSchemeDepth = 64;

// The fastest scheme for a product on a Hopper GPU, unless cuBLAS is as fast.
std::optional<Kernel> scheme_that_beats_cublas(const Shape& shape, const Card& card);

// The residue scheme's time, as a share of the time of native arithmetic.
double residue_cost(int64_t m, int64_t n, int64_t k, bool strassen);

}  // namespace gm
