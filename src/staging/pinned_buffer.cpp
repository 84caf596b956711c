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

  std::byte* borrow() {
    std::unique_lock lock(mutex_);
    returned_.wait(lock, [this] { return lent_ < PinnedBuffer::kMostBuffers; });
    if (idle_.empty()) idle_.push_back(map_buffer());
    std::byte* buffer = idle_.back();
    idle_.pop_back();
    ++lent_;
    return buffer;
  }

  void give_back(std::byte* buffer) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(buffer);
    --lent_;
    returned_.notify_all();
  }

  void release(const gpu::Queue& queue) {
    const std::lock_guard lock(mutex_);
    for (std::byte* buffer : idle_) {
      gpu::unpin(queue, buffer);
      munmap(buffer, PinnedBuffer::kBytes);
    }
    idle_.clear();
  }

 private:
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::byte*> idle_;
  int lent_ = 0;
};

Pool& pool() {
  static Pool& shared = *new Pool;  // never destroyed: calls may come from atexit
  return shared;
}

}  // namespace

PinnedBuffer::PinnedBuffer(const gpu::Queue& queue) : data_(pool().borrow()) {
  try {
    if (gpu::locate(data_).memory != Memory::kPinned) gpu::pin(queue, data_, kBytes);
  } catch (...) {
    pool().give_back(data_);
    throw;
  }
}

PinnedBuffer::~PinnedBuffer() { pool().give_back(data_); }

void release_pinned_buffers(const gpu::Queue& queue) { pool().release(queue); }

}  // namespace gm::staging
