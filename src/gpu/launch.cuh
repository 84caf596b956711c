// How every kernel of the library is launched.
#pragma once
#include <cuda_runtime.h>

#include <array>

#include "gpu/check.h"
#include "gpu/context.h"

namespace gm::gpu {

constexpr int kWarpSize = 32;
constexpr unsigned kWholeWarp = 0xffffffff;
constexpr size_t kDefaultSharedBytes = size_t{48} << 10;

struct Grid {
  dim3 blocks;
  dim3 threads;
  size_t shared_bytes = 0;  // above 48 KiB, a kernel must ask for the same amount every time
  unsigned cluster = 1;     // blocks along x; Hopper only
};

// On Hopper a kernel may start while the one before it still runs, which hides the launch latency.
// So every kernel calls this before it touches global memory or returns.
__device__ inline void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

template <class... Parameters, class... Arguments>
void launch(const Queue& queue, void (*kernel)(Parameters...), const Grid& grid,
            const Arguments&... arguments) {
  if (grid.shared_bytes > kDefaultSharedBytes) {
    queue.context().allow_shared_memory(reinterpret_cast<const void*>(kernel), grid.shared_bytes);
  }
  std::array<cudaLaunchAttribute, 2> attributes{};
  attributes[0].id = cudaLaunchAttributeProgrammaticStreamSerialization;
  attributes[0].val.programmaticStreamSerializationAllowed = queue.card().hopper ? 1 : 0;
  attributes[1].id = cudaLaunchAttributeClusterDimension;
  attributes[1].val.clusterDim = {grid.cluster, 1, 1};
  const cudaLaunchConfig_t config{grid.blocks,    grid.threads,      grid.shared_bytes,
                                  queue.stream(), attributes.data(), grid.cluster > 1 ? 2U : 1U};
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

}  // namespace gm::gpu
