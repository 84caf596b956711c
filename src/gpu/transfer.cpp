#include "gpu/transfer.h"

#include <list>
#include <mutex>

#include "core/lasting.h"
#include "gpu/check.h"

namespace gm::gpu {

// Making streams and events takes longer than a small call, so they last as long as their context.
struct SideStream::State {
  const Context* context;
  cudaStream_t stream;
  bool in_use;
  std::list<cudaEvent_t> pending, spare;
};

namespace {

struct States {
  std::mutex mutex;
  std::list<SideStream::State> all;
};

States& states() { return lasting<States>(); }

SideStream::State& borrow(const Context& context) {
  const std::lock_guard lock(states().mutex);
  for (SideStream::State& state : states().all) {
    if (state.context == &context && !state.in_use) {
      state.in_use = true;
      return state;
    }
  }
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "making a stream");
  return states().all.emplace_back(SideStream::State{&context, stream, true, {}, {}});
}

void give_back(SideStream::State& state) {
  state.spare.splice(state.spare.end(), state.pending);
  const std::lock_guard lock(states().mutex);
  state.in_use = false;
}

}  // namespace

SideStream::SideStream(const Queue& parent) : state_(&borrow(parent.context())) {
  try {
    queue_.emplace(state_->stream, -1, parent.scratch_left());
  } catch (...) {
    give_back(*state_);
    throw;
  }
}

SideStream::~SideStream() {
  if (cudaStreamSynchronize(state_->stream) != cudaSuccess) cudaGetLastError();
  give_back(*state_);
}

Mark SideStream::mark() {
  if (state_->spare.empty()) {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "making an event");
    state_->spare.push_back(event);
  }
  check(cudaEventRecord(state_->spare.front(), state_->stream), "marking a stream");
  state_->pending.splice(state_->pending.end(), state_->spare, state_->spare.begin());
  return {this, marks_passed_ + static_cast<int64_t>(state_->pending.size()) - 1};
}

void SideStream::follow(const Mark& mark) {
  const int64_t position = mark.number - mark.stream->marks_passed_;
  if (mark.stream == this || position < 0) return;
  check(cudaStreamWaitEvent(state_->stream,
                            *std::next(mark.stream->state_->pending.begin(), position)),
        "ordering two streams");
}

bool Mark::passed() const {
  SideStream::State& state = *stream->state_;
  for (; stream->marks_passed_ <= number; ++stream->marks_passed_) {
    const cudaError_t progress = cudaEventQuery(state.pending.front());
    if (progress == cudaErrorNotReady) return false;
    check(progress, "working on host arrays");
    state.spare.splice(state.spare.begin(), state.pending, state.pending.begin());
  }
  return true;
}

bool is_mapped(const Queue& /*queue*/, void* pinned) {
  void* on_gpu = nullptr;
  if (cudaHostGetDevicePointer(&on_gpu, pinned, 0) != cudaSuccess) cudaGetLastError();
  return on_gpu == pinned;
}

void pin(const Queue& /*queue*/, void* memory, size_t bytes) {
  check(cudaHostRegister(memory, bytes, cudaHostRegisterPortable | cudaHostRegisterMapped),
        "pinning a buffer");
}

void unpin(const Queue& /*queue*/, void* memory) noexcept {
  // It fails if a reset of the GPU has unpinned the memory already.
  if (cudaHostUnregister(memory) != cudaSuccess) cudaGetLastError();
}

}  // namespace gm::gpu
