// The process's pinned memory: a few buffers, each lent to one call at a time.
#pragma once
#include <cstddef>

#include "gpu/gpu.h"

namespace gm::staging {

class PinnedBuffer {
 public:
  static constexpr int64_t kBytes = int64_t{80} << 20;
  static constexpr int kMostBuffers = 6;

  // Waits while all are lent: by then the bus is full anyway.
  explicit PinnedBuffer(const gpu::Queue& queue);
  ~PinnedBuffer();
  PinnedBuffer(const PinnedBuffer&) = delete;
  PinnedBuffer& operator=(const PinnedBuffer&) = delete;

  std::byte* data() const { return data_; }

 private:
  std::byte* data_ = nullptr;
};

// Gives back the buffers that are not lent.
void release_pinned_buffers(const gpu::Queue& queue);

}  // namespace gm::staging
