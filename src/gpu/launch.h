// The part of launching a kernel that does not depend on its parameters. See launch.cuh.
#pragma once
#include <vector_types.h>

#include "gpu/gpu.h"

namespace gm::gpu {

struct Grid {
  dim3 blocks;
  dim3 threads;
  size_t shared_bytes = 0;
  unsigned cluster = 1;  // blocks along x; Hopper only
};

void launch_untyped(const Queue& queue, const void* kernel, const Grid& grid,
                    const void* const* arguments);

}  // namespace gm::gpu
