#include <climits>

#include "gpu/check.h"
#include "gpu/close_at_exit.h"
#include "gpu/context.h"
#include "gpu/driver.h"

namespace gm::gpu {
namespace {

Gate cuda_gate;

int exchange_capture_mode(const Driver& driver, int mode) {
  auto exchanged = static_cast<CUstreamCaptureMode>(mode);
  driver.exchange_capture_mode(&exchanged);
  return exchanged;
}

// Any call of the runtime makes some context current, so the driver is asked until ours is.
[[gnu::noinline]] Context& push_primary_context(const Driver& driver, int device, bool& pushed) {
  if (device < 0 && driver.current_device(&device) != CUDA_SUCCESS) device = 0;
  CUcontext primary = nullptr;
  check(driver.retain_primary(&primary, device), "starting the GPU");
  check(driver.push_context(primary), "selecting the GPU");
  pushed = true;
  check(cudaSetDevice(device), "selecting the GPU");  // the runtime keeps it alive from now on
  driver.release_primary(device);
  unsigned long long id = 0;
  check(driver.context_id(nullptr, &id), "selecting the GPU");
  Context* context = Context::current(driver);
  if (context == nullptr) fail(GM_DEVICE_ERROR, "the current CUDA context is not usable");
  return *context;
}

}  // namespace

Queue::Queue(void* stream, int device, std::optional<int64_t> scratch_cap)
    : stream_(static_cast<cudaStream_t>(stream)) {
  if (const char* reason = why_no_gpu()) fail(GM_NO_BACKEND, "no GPU: ", reason);
  if (!cuda_gate.try_enter())
    fail(GM_DEVICE_ERROR, "another thread is exiting, and shuts CUDA down");
  const Driver& driver = *loaded_driver();
  try {
    context_ = Context::current(driver);
    if (context_ == nullptr || (device >= 0 && device != context_->device()))
      context_ = &push_primary_context(driver, device, pushed_context_);
    close_at_exit<cuda_gate>();
    // A first call makes pools and handles, which a capture on any thread would otherwise forbid.
    callers_capture_mode_ = exchange_capture_mode(driver, CU_STREAM_CAPTURE_MODE_RELAXED);
    if (stream_ != nullptr) {  // the legacy stream cannot be captured
      CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
      check(driver.is_capturing(stream_, &capture), "examining the stream");
      capturing_ = capture != CU_STREAM_CAPTURE_STATUS_NONE;
    }
    scratch_cap_ = scratch_cap.value_or(card().memory_bytes / 4);
  } catch (...) {
    restore();
    throw;
  }
}

Queue::~Queue() { restore(); }

void Queue::restore() noexcept {
  const Driver& driver = *loaded_driver();
  if (callers_capture_mode_) exchange_capture_mode(driver, *callers_capture_mode_);
  CUcontext ours = nullptr;
  if (pushed_context_) driver.pop_context(&ours);
  cuda_gate.leave();
}

const Card& Queue::card() const { return context_->card(); }

void Queue::wait() const {
  if (capturing_) {
    fail(GM_INVALID_ARGUMENT, "the stream is being captured, so it cannot be waited for");
  }
  check(cudaStreamSynchronize(stream_), "waiting for the stream");
}

void Queue::copy(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t bytes,
                 size_t count) const {
  if (count == 1 || (to_pitch == bytes && from_pitch == bytes)) {
    check(cudaMemcpyAsync(to, from, bytes * count, cudaMemcpyDefault, stream_), "copying");
  } else if (to_pitch <= INT_MAX && from_pitch <= INT_MAX) {  // cudaDeviceProp::memPitch
    check(
        cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, bytes, count, cudaMemcpyDefault, stream_),
        "copying");
  } else {
    for (size_t run = 0; run < count; ++run) {
      copy(static_cast<char*>(to) + run * to_pitch, bytes,
           static_cast<const char*>(from) + run * from_pitch, bytes, bytes, 1);
    }
  }
}

Scratch::Scratch(Queue& queue, int64_t bytes) : queue_(queue), bytes_(bytes) {
  if (bytes == 0 || bytes > queue.scratch_left()) return;
  data_ = queue.context().scratch_pool().take(bytes, queue.scratch_cap_, queue);
  if (data_ != nullptr) queue.scratch_held_ += bytes;
}

Scratch::~Scratch() {
  if (data_ == nullptr) return;
  cudaFreeAsync(data_, queue_.stream());
  queue_.scratch_held_ -= bytes_;
}

void* allocate(const Queue& queue, size_t bytes) {
  void* pointer = nullptr;
  if (cudaMalloc(&pointer, bytes) == cudaSuccess) return pointer;
  // The caller's arrays matter more than idle scratch.
  cudaGetLastError();
  release_memory(queue);
  check(cudaMalloc(&pointer, bytes), text("allocating ", bytes, " bytes").c_str());
  return pointer;
}

void deallocate(const Queue& /*queue*/, void* pointer) {
  check(cudaFree(pointer), "freeing memory");
}

}  // namespace gm::gpu
