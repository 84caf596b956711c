// cuBLAS, opened on first need: linking it would cost every process 100 ms and 200 MB.
#pragma once
#include <mutex>
#include <vector>

#include "gpu/gpu.h"

struct cublasContext;

namespace gm::gpu {

// A context's handles. A call borrows one, so no two threads ever share a handle.
//
// cuBLAS repeats its bits only if no other stream shares its workspace. So the first streams get
// handles of their own, which also spares each call the set-up. The others share roaming handles,
// and bring a workspace from the scratch.
class CublasHandles {
 public:
  struct Handle {
    cublasContext* cublas;
    std::optional<unsigned long long> stream_id;  // none if it roams
  };

  // A capture gets a roaming handle, since its graph may be launched on any stream. Its `cublas`
  // is null if there is no memory for another.
  Handle borrow(const Queue& queue);
  void give_back(const Handle& handle);
  // The context must be current.
  void destroy_idle();

 private:
  std::mutex mutex_;
  std::vector<Handle> idle_;
  int dedicated_ = 0;
};

// Returns false, having queued nothing, if cuBLAS is missing or the GPU is too full for it to
// start.
template <class T>
bool cublas_multiply(Queue& queue, const Product<T>& p);

}  // namespace gm::gpu
