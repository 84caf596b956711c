// cuBLAS, opened on first need: linking it would cost every process 100 ms and 200 MB.
#pragma once
#include <array>
#include <atomic>
#include <climits>
#include <mutex>

#include "gpu/gpu.h"

struct cublasContext;

namespace gm::gpu {

// A context's handles. Each holds 64 MiB and is never destroyed, because that waits for the whole
// GPU and so ends any thread's capture. So there are few.
//
// cuBLAS repeats its bits only if no other stream shares its workspace. So each of the first
// streams owns a handle. The others are guests on any handle, and bring a workspace from the
// scratch. So is a capture, since its graph may be launched on any stream.
class CublasHandles {
 public:
  static constexpr unsigned long long kNoStream = ULLONG_MAX;

  struct Handle {
    std::atomic<unsigned long long> owner{kNoStream};  // a stream's id
    std::mutex mutex;                                  // held by the call that uses it
    cublasContext* cublas = nullptr;                   // made on first need
    unsigned long long set_up_for = kNoStream;
  };

  // Returns a handle with its mutex locked. It waits if other threads are using them all.
  Handle& lock_one(unsigned long long stream_id);
  // Lets the next streams own the handles.
  void forget_streams();

 private:
  std::array<Handle, 4> handles_;
};

// Returns false, having queued nothing, if cuBLAS is missing or has shut down, or the GPU is too
// full for it to start.
template <class T>
bool cublas_multiply(Queue& queue, const Product<T>& p);

}  // namespace gm::gpu
