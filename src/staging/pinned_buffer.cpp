#include "staging/pinned_buffer.h"

#include <sys/mman.h>

#include <condition_variable>
#include <mutex>
#include <vector>

#include "gpu/transfer.h"

namespace gm::staging {
namespace {

// The memory is the library's own and CUDA only pins it, so a reset of the GPU cannot free it.
std::byte* map_buffer() {
  void* memory = mmap(nullptr, PinnedBuffer::kBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) fail(GM_OUT_OF_MEMORY, "the host has no room for a staging buffer");
  madvise(memory, PinnedBuffer::kBytes, MADV_HUGEPAGE);
  madvise(memory, PinnedBuffer::kBytes, MADV_DONTFORK);
  return static_cast<std::byte*>(memory);
}

class Pool {
 public:
  Pool() { idle_.reserve(PinnedBuffer::kMostBuffers); }  // so that giving back cannot fail

  PinnedBuffer::Mapping borrow() {
    std::unique_lock lock(mutex_);
    returned_.wait(lock, [this] { return lent_ < PinnedBuffer::kMostBuffers; });
    if (idle_.empty()) idle_.push_back({map_buffer(), {}});
    const PinnedBuffer::Mapping buffer = idle_.back();
    idle_.pop_back();
    ++lent_;
    return buffer;
  }

  void give_back(const PinnedBuffer::Mapping& buffer) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(buffer);
    --lent_;
    returned_.notify_all();
  }

  void release(const gpu::Queue& queue) {
    const std::lock_guard lock(mutex_);
    for (const PinnedBuffer::Mapping& buffer : idle_) {
      gpu::unpin(queue, buffer.data);
      munmap(buffer.data, PinnedBuffer::kBytes);
    }
    idle_.clear();
  }

 private:
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<PinnedBuffer::Mapping> idle_;
  int lent_ = 0;
};

Pool& pool() {
  static Pool& shared = *new Pool;  // never destroyed: calls may come from atexit
  return shared;
}

}  // namespace

PinnedBuffer::PinnedBuffer(const gpu::Queue& queue) : mapping_(pool().borrow()) {
  try {
    if (gpu::locate(mapping_.data).memory != Memory::kPinned)
      gpu::pin(queue, mapping_.data, kBytes);
  } catch (...) {
    pool().give_back(mapping_);
    throw;
  }
}

PinnedBuffer::~PinnedBuffer() { pool().give_back(mapping_); }

std::byte* PinnedBuffer::next_piece(Direction direction, int64_t bytes) {
  const auto ring = static_cast<int>(direction);
  int64_t offset = round_up(mapping_.ring_used[ring], bytes);
  if (offset + bytes > kRingBytes) offset = 0;
  mapping_.ring_used[ring] = offset + bytes;
  return mapping_.data + ring * kRingBytes + offset;
}

void release_pinned_buffers(const gpu::Queue& queue) { pool().release(queue); }

}  // namespace gm::staging
