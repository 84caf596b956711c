#include "gpu/launch.h"

#include <array>

#include "gpu/context.h"

namespace gm::gpu {

void launch_untyped(const Queue& queue, const void* kernel, const Grid& grid,
                    const void* const* arguments) {
  Context& context = queue.context();
  std::array<CUlaunchAttribute, 2> attributes;
  attributes[0].id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  attributes[0].value.programmaticStreamSerializationAllowed = context.card().hopper ? 1 : 0;
  attributes[1].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
  attributes[1].value.clusterDim = {grid.cluster, 1, 1};
  const CUlaunchConfig config{grid.blocks.x,
                              grid.blocks.y,
                              grid.blocks.z,
                              grid.threads.x,
                              grid.threads.y,
                              grid.threads.z,
                              static_cast<unsigned>(grid.shared_bytes),
                              queue.stream(),
                              attributes.data(),
                              grid.cluster > 1 ? 2U : 1U};
  check(context.driver().launch(&config, context.function(kernel, grid.shared_bytes),
                                const_cast<void**>(arguments), nullptr),
        "launching a kernel");
}

}  // namespace gm::gpu
