// The scratch memory of one GPU. CUDA's pools belong to a GPU and outlive its contexts, even a
// reset, so all contexts share this one and its cap.
#pragma once
#include <cuda_runtime_api.h>

#include <cstdint>
#include <mutex>

#include "gpu/gpu.h"

namespace gm::gpu {

class ScratchPool {
 public:
  explicit ScratchPool(int device) : device_(device) {}

  // Null if there is no room under the cap or on the card.
  void* take(int64_t bytes, int64_t cap, const Queue& queue);
  // Gives the card what is not in use now, and the rest when its work has ended.
  void release();

 private:
  void destroy();

  int device_;
  std::mutex mutex_;
  cudaMemPool_t pool_ = nullptr;
  int64_t cap_ = 0;
  bool served_a_graph_ = false;
};

}  // namespace gm::gpu
