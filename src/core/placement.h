// The part of routing that weighs the host against the GPU.
#pragma once
#include "core/shape.h"

namespace gm {

// Up to 512^3 a product is over long before CUDA would have started.
inline constexpr double kSmallFlops = 2.0 * 512 * 512 * 512;

// Null if the GPU is the better place.
const char* reason_to_stay_on_host(const Shape& shape, const Residence& residence,
                                   const Machine& machine);

}  // namespace gm
