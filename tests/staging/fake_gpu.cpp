#include "staging/fake_gpu.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "gpu/transfer.h"
#include "host/host.h"

struct CUstream_st {
  struct Work {
    std::function<void(bool)> run;  // the argument says whether the GPU crashes in the middle of it
    // It starts only once this stream has passed so many marks.
    std::shared_ptr<CUstream_st> awaited = nullptr;
    int64_t marks_awaited = 0;
  };
  std::deque<Work> work;
  int64_t marks_made = 0, marks_passed = 0;
};

namespace gm::test {
namespace {

constexpr int kRubbish = 0xff;  // NaN in either type

thread_local CUstream_st default_stream;
thread_local std::vector<CUstream_st*> streams;
thread_local std::vector<const void*> copied_addresses;

struct Pinned {
  std::mutex mutex;
  std::map<const void*, int64_t> blocks;
  int64_t bytes = 0, most_bytes = 0;
};

Pinned& pinned() {
  static Pinned& all = *new Pinned;  // a test calls from atexit
  return all;
}

bool is_failing_event() { return fake_gpu().events++ == fake_gpu().failing_event; }

void fail_if_crashed() {
  if (fake_gpu().crashed) fail(GM_DEVICE_ERROR, "the fake GPU has crashed");
}

void begin_call() {
  fail_if_crashed();
  if (!is_failing_event()) return;
  fake_gpu().crashed = fake_gpu().fault == Fault::kCrash;
  fail(GM_DEVICE_ERROR, "the fake GPU refuses");
}

// A stream that waits for another gets no further, so that one is given the turn.
void do_next(CUstream_st& stream) {
  const CUstream_st::Work& next = stream.work.front();
  if (!fake_gpu().crashed && next.awaited && next.awaited->marks_passed < next.marks_awaited) {
    return do_next(*next.awaited);
  }
  if (!fake_gpu().crashed) {
    fake_gpu().crashed = fake_gpu().fault == Fault::kCrash && is_failing_event();
    next.run(fake_gpu().crashed);
  }
  stream.work.pop_front();
}

void finish(CUstream_st& stream) {
  while (!stream.work.empty()) do_next(stream);
}

}  // namespace

FakeGpu& fake_gpu() {
  thread_local FakeGpu gpu;
  return gpu;
}

void queue_callers_work(const std::function<void()>& work) {
  default_stream.work.push_back({[work](bool /*crash*/) { work(); }});
}

bool gpu_copied(const void* first, const void* end) {
  const auto inside = [&](const void* address) { return first <= address && address < end; };
  const bool copied = std::any_of(copied_addresses.begin(), copied_addresses.end(), inside);
  copied_addresses.clear();
  return copied;
}

int64_t pinned_bytes() { return pinned().bytes; }
int64_t most_pinned_bytes() { return pinned().most_bytes; }

}  // namespace gm::test

namespace gm::gpu {

using test::fake_gpu;

Location locate(const void* pointer) {
  const std::lock_guard lock(test::pinned().mutex);
  return {test::pinned().blocks.count(pointer) != 0 ? Memory::kPinned : Memory::kOrdinary, -1};
}

bool is_mapped(const Queue& /*queue*/, void* /*pinned*/) { return fake_gpu().maps_pinned_memory; }

void pin(const Queue& /*queue*/, void* memory, size_t bytes) {
  test::begin_call();
  test::Pinned& all = test::pinned();
  const std::lock_guard lock(all.mutex);
  all.bytes += all.blocks[memory] = static_cast<int64_t>(bytes);
  all.most_bytes = std::max(all.most_bytes, all.bytes);
}

void unpin(const Queue& /*queue*/, void* memory) noexcept {
  const std::lock_guard lock(test::pinned().mutex);
  if (const auto block = test::pinned().blocks.extract(memory)) {
    test::pinned().bytes -= block.mapped();
  }
}

Queue::Queue(void* stream, int /*device*/, std::optional<int64_t> scratch_cap)
    : stream_(stream == nullptr ? &test::default_stream : static_cast<CUstream_st*>(stream)),
      scratch_cap_(scratch_cap.value_or(card().memory_bytes / 4)) {}

Queue::~Queue() = default;

// NOLINTNEXTLINE(readability-convert-member-functions-to-static)
const Card& Queue::card() const {
  static constexpr Card kCard;
  return kCard;
}

void Queue::wait() const {
  test::finish(*stream_);  // even a wait that fails leaves nothing running
  test::begin_call();
  test::fail_if_crashed();
}

void Queue::copy(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t bytes,
                 size_t count) const {
  test::begin_call();
  if (count > 1 && (std::min(to_pitch, from_pitch) < bytes ||
                    std::max(to_pitch, from_pitch) > size_t{PTRDIFF_MAX})) {
    throw std::logic_error("CUDA takes no such pitch");
  }
  fake_gpu().bytes_copied += static_cast<int64_t>(bytes * count);
  test::copied_addresses.insert(test::copied_addresses.end(), {to, from});
  stream_->work.push_back({[=](bool crash) {
    for (size_t run = 0; run < count; ++run) {
      char* target = static_cast<char*>(to) + run * to_pitch;
      std::memcpy(target, static_cast<const char*>(from) + run * from_pitch, bytes);
      if (crash) std::memset(target, test::kRubbish, bytes);
    }
  }});
}

Scratch::Scratch(Queue& queue, int64_t bytes) : queue_(queue), bytes_(bytes) {
  test::begin_call();
  if (bytes > queue.scratch_left() || bytes > fake_gpu().free_bytes) return;
  data_ = std::memset(new char[bytes], 0, bytes);
  queue.scratch_held_ += bytes;
  fake_gpu().most_scratch = std::max(fake_gpu().most_scratch, queue.scratch_held_);
  // Until the stream gets here, the memory is someone else's.
  queue.stream()->work.push_back(
      {[data = data_, bytes](bool /*crash*/) { std::memset(data, test::kRubbish, bytes); }});
}

Scratch::~Scratch() {
  if (data_ == nullptr) return;
  test::finish(*queue_.stream());
  delete[] static_cast<char*>(data_);
  queue_.scratch_held_ -= bytes_;
}

struct SideStream::State {
  std::shared_ptr<CUstream_st> stream = std::make_shared<CUstream_st>();
};

SideStream::SideStream(const Queue& parent) {
  test::begin_call();
  state_ = new State;
  test::streams.push_back(state_->stream.get());
  queue_.emplace(state_->stream.get(), -1, parent.scratch_left());
}

SideStream::~SideStream() {
  test::finish(*state_->stream);
  test::streams.erase(std::find(test::streams.begin(), test::streams.end(), queue_->stream()));
  delete state_;
}

Mark SideStream::mark() {
  test::begin_call();
  CUstream_st* stream = queue_->stream();
  stream->work.push_back({[stream](bool crash) { stream->marks_passed += crash ? 0 : 1; }});
  return {this, stream->marks_made++};
}

void SideStream::follow(const Mark& mark) {
  test::begin_call();
  state_->stream->work.push_back(
      {[](bool /*crash*/) {}, mark.stream->state_->stream, mark.number + 1});
}

bool Mark::passed() const {
  // Some streams are much slower than others, and which ones changes now and then.
  std::minstd_rand& random = fake_gpu().random;
  if (random() % 64 == 0) std::shuffle(test::streams.begin(), test::streams.end(), random);
  for (CUstream_st* some : test::streams) {
    if (!some->work.empty()) test::do_next(*some);
    if (random() % 3 != 0) break;
  }
  if (random() % 2 == 0) test::fail_if_crashed();  // news of a crash takes a while
  stream->marks_passed_ = stream->queue_->stream()->marks_passed;
  return stream->marks_passed_ > number;
}

template <class Problem>
Outcome run(Queue& queue, Kernel kernel, const Problem& p, Receipt receipt) {
  test::begin_call();
  ++fake_gpu().kernels;
  queue.stream()->work.push_back({[p](bool /*crash*/) { host::run(Kernel::kHostLoop, p); }});
  ++receipt.serial;
  return {kernel, receipt};
}
#define GM_INSTANTIATE(Problem) template Outcome run(Queue&, Kernel, const Problem&, Receipt);
GM_FOR_EACH_PROBLEM(GM_INSTANTIATE)

}  // namespace gm::gpu
