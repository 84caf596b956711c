// The exports for streams and memory.
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <unordered_set>

#include "api/call.h"
#include "core/fork.h"
#include "core/lasting.h"
#include "staging/pinned_buffer.h"

namespace gm {
namespace {

// What gm_malloc gives where there is no GPU. A forked child holds both these and its parent's
// device pointers, so only a list can tell them apart.
class HostBlocks {
 public:
  void* add(size_t bytes) {
    constexpr size_t kAlignment = 256;  // as cudaMalloc's
    void* block = nullptr;
    if (posix_memalign(&block, kAlignment, bytes) != 0) {
      fail(GM_OUT_OF_MEMORY, "the host has no room for ", bytes, " bytes");
    }
    const NoFork no_fork;
    const std::lock_guard lock(mutex_);
    return *blocks_.insert(block).first;
  }

  bool remove(void* block) {
    const NoFork no_fork;
    const std::lock_guard lock(mutex_);
    if (blocks_.erase(block) == 0) return false;
    std::free(block);
    return true;
  }

 private:
  std::mutex mutex_;
  std::unordered_set<void*> blocks_;
};

gpu::Queue thread_queue(int device = -1) { return {this_thread.stream, device, std::nullopt}; }

}  // namespace
}  // namespace gm

using namespace gm;

void gm_set_stream(void* cuda_stream) { this_thread.stream = cuda_stream; }

void* gm_get_stream(void) { return this_thread.stream; }

gm_status gm_synchronize(void) {
  return guarded(__func__, [] {
    if (gpu::cuda_is_started()) thread_queue(this_thread.device).wait();
  });
}

gm_status gm_malloc(void** pointer, size_t bytes) {
  return guarded(__func__, [&] {
    if (pointer == nullptr) fail(GM_INVALID_ARGUMENT, "pointer = NULL, but the address goes there");
    *pointer = nullptr;
    if (bytes == 0) return;
    *pointer = gpu::why_no_gpu() == nullptr ? gpu::allocate(thread_queue(), bytes)
                                            : lasting<HostBlocks>().add(bytes);
  });
}

gm_status gm_free(void* pointer) {
  return guarded(__func__, [&] {
    if (pointer == nullptr) return;
    if (lasting<HostBlocks>().remove(pointer)) return;
    const gpu::Location location = gpu::locate(pointer);
    if (location.memory != Memory::kDevice) {
      fail(GM_INVALID_ARGUMENT, "pointer = ", pointer,
           ", which this process's gm_malloc did not give");
    }
    gpu::deallocate(thread_queue(location.device), pointer);
  });
}

gm_status gm_copy(void* to, const void* from, size_t bytes) {
  return guarded(__func__, [&] {
    if (bytes == 0) return;
    if (to == nullptr || from == nullptr) {
      fail(GM_INVALID_ARGUMENT, to == nullptr ? "to" : "from", " = NULL, but bytes = ", bytes);
    }
    const int device = std::max(gpu::locate(to).device, gpu::locate(from).device);
    if (!gpu::cuda_is_started()) {
      std::memmove(to, from, bytes);
      return;
    }
    const gpu::Queue queue = thread_queue(device);
    queue.wait();
    queue.copy(to, bytes, from, bytes, bytes, 1);
    queue.wait();
  });
}

gm_status gm_release_memory(void) {
  return guarded(__func__, [] {
    if (!gpu::cuda_is_started()) return;
    const gpu::Queue queue = thread_queue(this_thread.device);
    queue.wait();  // queued calls hold their scratch until they end
    gpu::release_memory(queue);
    staging::release_pinned_buffers(queue);
  });
}
