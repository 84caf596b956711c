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

void SideStream::mark() {
  if (state_->spare.empty()) {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "making an event");
    state_->spare.push_back(event);
  }
  check(cudaEventRecord(state_->spare.front(), state_->stream), "marking a stream");
  state_->pending.splice(state_->pending.end(), state_->spare, state_->spare.begin());
}

int64_t SideStream::marks_passed() {
  for (; !state_->pending.empty(); ++marks_passed_) {
    const cudaError_t progress = cudaEventQuery(state_->pending.front());
    if (progress == cudaErrorNotReady) break;
    check(progress, "working on host arrays");
    state_->spare.splice(state_->spare.begin(), state_->pending, state_->pending.begin());
  }
  return marks_passed_;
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
