#include "gpu/scratch_pool.h"

#include <utility>

#include "gpu/check.h"

namespace gm::gpu {
namespace {

cudaMemPool_t make_pool(int device, int64_t cap) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  properties.maxSize = cap;
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "making the scratch pool");
  // By default a pool shrinks at every synchronisation, and growing it again takes milliseconds.
  uint64_t keep = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep),
        "making the scratch pool");
  return pool;
}

}  // namespace

void* ScratchPool::take(int64_t bytes, int64_t cap, const Queue& queue) {
  const std::lock_guard lock(mutex_);
  if (pool_ == nullptr || cap != cap_) {
    destroy();
    pool_ = make_pool(device_, cap);
    cap_ = cap;
  }
  served_a_graph_ |= queue.capturing();
  void* data = nullptr;
  const cudaError_t error = cudaMallocFromPoolAsync(&data, bytes, pool_, queue.stream());
  if (error == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check(error, "taking scratch memory");
  return data;
}

void ScratchPool::release() {
  const std::lock_guard lock(mutex_);
  destroy();
  // A graph takes its scratch from CUDA's own cache, when it is launched.
  if (served_a_graph_) check(cudaDeviceGraphMemTrim(device_), "releasing the scratch of graphs");
}

// CUDA keeps a destroyed pool until what was taken from it has been given back.
void ScratchPool::destroy() {
  if (pool_ != nullptr) cudaMemPoolDestroy(std::exchange(pool_, nullptr));
}

}  // namespace gm::gpu
