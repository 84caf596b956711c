// What copies need in order to overlap with kernels: further streams, and pinned memory. Like
// gpu.h, it needs no CUDA header.
#pragma once
#include "gpu/gpu.h"

namespace gm::gpu {

class SideStream;

// A place in a stream's work.
struct Mark {
  SideStream* stream;
  int64_t number;

  bool passed() const;  // does not wait
};

// A stream of the library's own, on the same GPU and under the same scratch cap as `parent`. It
// runs beside all others, the legacy default stream too.
class SideStream {
 public:
  explicit SideStream(const Queue& parent);
  ~SideStream();  // waits for its work, even after a failure
  SideStream(const SideStream&) = delete;
  SideStream& operator=(const SideStream&) = delete;

  Queue& queue() { return *queue_; }
  // Puts a mark after the work that has been queued so far.
  Mark mark();
  // Holds later work back until the GPU has passed the mark. The host does not wait.
  void follow(const Mark& mark);

  struct State;

 private:
  friend Mark;

  State* state_ = nullptr;
  std::optional<Queue> queue_;
  int64_t marks_passed_ = 0;
};

// Whether kernels can use pinned memory under the host's address.
bool is_mapped(const Queue& queue, void* pinned);

// Lets every GPU address this host memory, and copy it at the full speed of the bus.
void pin(const Queue& queue, void* memory, size_t bytes);
void unpin(const Queue& queue, void* memory) noexcept;

}  // namespace gm::gpu
