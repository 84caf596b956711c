// What the library keeps for each CUDA context that it has worked in.
#pragma once
#include <cuda_runtime_api.h>

#include <mutex>
#include <unordered_set>

#include "gpu/cublas.h"
#include "gpu/gpu.h"
#include "gpu/scratch_pool.h"

namespace gm::gpu {

class Context {
 public:
  // Of the context that is current, if a usable one is. It lives as long as the process.
  static Context* current();

  int device() const { return device_; }
  const Card& card() const { return card_; }
  CublasHandles& cublas_handles() { return cublas_handles_; }
  ScratchPool& scratch_pool() const { return *scratch_pool_; }

  // A kernel gets more than 48 KiB of shared memory only on request, once in each context.
  void allow_shared_memory(const void* kernel, size_t bytes);

 private:
  Context();  // under the lock of the list of contexts

  int device_ = 0;
  Card card_;
  CublasHandles cublas_handles_;
  ScratchPool* scratch_pool_ = nullptr;
  std::mutex mutex_;
  std::unordered_set<const void*> kernels_with_shared_memory_;
};

}  // namespace gm::gpu
