// What the library keeps for each CUDA context that it has worked in.
#pragma once
#include <mutex>
#include <unordered_map>

#include "gpu/cublas.h"
#include "gpu/driver.h"
#include "gpu/gpu.h"
#include "gpu/scratch_pool.h"

namespace gm::gpu {

class Context {
 public:
  // Of the context that is current, if a usable one is. It lives as long as the process.
  static Context* current(const Driver& driver);

  const Driver& driver() const { return driver_; }
  int device() const { return device_; }
  const Card& card() const { return card_; }
  CublasHandles& cublas_handles() { return cublas_handles_; }
  ScratchPool& scratch_pool() const { return *scratch_pool_; }

  // The kernel as this context has loaded it, and allowed so much dynamic shared memory.
  CUfunction function(const void* kernel, size_t shared_bytes);

 private:
  struct Function {
    CUfunction loaded = nullptr;
    size_t shared_bytes = size_t{48} << 10;  // more is given only on request
  };

  explicit Context(const Driver& driver);  // under the lock of the list of contexts

  const Driver& driver_;
  int device_ = 0;
  Card card_;
  CublasHandles cublas_handles_;
  ScratchPool* scratch_pool_ = nullptr;
  std::mutex mutex_;
  std::unordered_map<const void*, Function> functions_;
};

}  // namespace gm::gpu
