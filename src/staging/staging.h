// Runs a problem on the GPU when some of its arrays are in host memory.
#pragma once
#include "gpu/gpu.h"

namespace gm::staging {

// Returns with the result in place. If the GPU fails or is full, and `host_may_finish`, the host
// computes what is left, and the outcome names its kernel.
template <class Problem>
gpu::Outcome run(gpu::Queue& queue, Kernel kernel, const Problem& p, const Residence& residence,
                 bool host_may_finish);

}  // namespace gm::staging
