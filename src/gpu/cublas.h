// cuBLAS, opened on first need: linking it would cost every process 100 ms and 200 MB.
#pragma once
#include <mutex>
#include <vector>

#include "gpu/gpu.h"

struct cublasContext;

namespace gm::gpu {

// A context's idle handles. A call borrows one, so no two threads ever share a handle.
class CublasHandles {
 public:
  cublasContext* borrow();
  void give_back(cublasContext* handle);

 private:
  std::mutex mutex_;
  std::vector<cublasContext*> idle_;
  size_t made_ = 0;
};

template <class T>
void cublas_multiply(Queue& queue, const Product<T>& p);

}  // namespace gm::gpu
