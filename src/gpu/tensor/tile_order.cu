#include "gpu/launch.cuh"
#include "gpu/tensor/tile_order.h"

namespace gm::gpu::tensor {
namespace {

// One warp.
__global__ void list_tiles_kernel(const TileOrder all, const Region region, int* list) {
  await_earlier_kernels();
  for (int first = 0; first < all.count; first += kWarpSize) {
    const int index = first + static_cast<int>(threadIdx.x);
    const bool wanted = index < all.count && all.meets(region, all[index]);
    const unsigned lanes = __ballot_sync(kWholeWarp, wanted);
    if (wanted) list[__popc(lanes & ((1U << threadIdx.x) - 1))] = index;
    list += __popc(lanes);
  }
}

}  // namespace

TileOrder within(const Queue& queue, const TileOrder& all, const Region& region, int* room) {
  TileOrder order = all;
  order.count = all.count_in(region);
  if (order.count < all.count) {
    launch(queue, list_tiles_kernel, {1, kWarpSize}, all, region, room);
    order.list = room;
  }
  return order;
}

}  // namespace gm::gpu::tensor
