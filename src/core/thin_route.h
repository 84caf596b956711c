// The part of routing that weighs the tile kernels against cuBLAS.
#pragma once
#include <optional>

#include "core/route.h"

namespace gm {

// The route of a product that is thin, small, or a batch of small ones, unless cuBLAS is as fast.
std::optional<Route> thin_route(const Shape& shape, const Card& card);

}  // namespace gm
