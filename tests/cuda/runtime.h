// For tests that call the CUDA runtime themselves.
#pragma once
#include <cuda_runtime_api.h>

#include "support/library.h"

#define CHECK_CUDA(call)                                                   \
  [](cudaError_t error) {                                                  \
    if (error != cudaSuccess) FAIL(#call ": ", cudaGetErrorString(error)); \
  }(call)

namespace gm::test {

// A non-blocking stream, which is the thread's stream in the library while it lives.
class OwnStream {
 public:
  OwnStream() {
    CHECK_CUDA(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    gm_set_stream(stream_);
  }
  ~OwnStream() {
    gm_set_stream(nullptr);
    cudaStreamSynchronize(stream_);
    cudaStreamDestroy(stream_);
  }
  OwnStream(const OwnStream&) = delete;
  OwnStream& operator=(const OwnStream&) = delete;

  cudaStream_t get() const { return stream_; }
  void wait() const { CHECK_CUDA(cudaStreamSynchronize(stream_)); }

 private:
  cudaStream_t stream_ = nullptr;
};

}  // namespace gm::test
