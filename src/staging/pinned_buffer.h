// The process's pinned memory: a few buffers, each lent to one call at a time.
#pragma once
#include <array>
#include <cstddef>

#include "staging/crossing.h"

namespace gm::staging {

class PinnedBuffer {
 public:
  // It has a ring for each direction, and a spare part.
  static constexpr int64_t kRingBytes = int64_t{32} << 20;
  static constexpr int64_t kSpareBytes = int64_t{16} << 20;
  static constexpr int64_t kBytes = 2 * kRingBytes + kSpareBytes;
  static constexpr int kMostBuffers = 6;

  // Waits while all are lent: by then the bus is full anyway.
  explicit PinnedBuffer(const gpu::Queue& queue);
  ~PinnedBuffer();
  PinnedBuffer(const PinnedBuffer&) = delete;
  PinnedBuffer& operator=(const PinnedBuffer&) = delete;

  // Pieces of one size come round again after as many as the ring holds. A call goes on where the
  // last one stopped, because the GPU writes at half its speed to lines that a core has in its
  // cache.
  std::byte* next_piece(Direction direction, int64_t bytes);
  std::byte* spare() const { return mapping_.data + 2 * kRingBytes; }

  struct Mapping {
    std::byte* data;
    std::array<int64_t, 2> ring_used;
  };

 private:
  Mapping mapping_;
};

// Gives back the buffers that are not lent.
void release_pinned_buffers(const gpu::Queue& queue);

}  // namespace gm::staging
