// The part of routing that weighs the tensor-core schemes against cuBLAS.
#pragma once
#include <optional>

#include "core/kernel.h"
#include "core/shape.h"

namespace gm {

// The fastest scheme for a product on a Hopper GPU, unless cuBLAS is as fast.
std::optional<Kernel> scheme_that_beats_cublas(const Shape& shape, const Card& card);

}  // namespace gm
