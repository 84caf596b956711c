// The threads that share out copies and loops. One core moves a tenth of what memory or the bus
// can. All calls share one crew, which never touches CUDA.
#pragma once
#include <atomic>
#include <cstdint>
#include <functional>

#include "core/portable.h"

namespace gm::host {

// Work on the range [0, count), which is done in slices.
class Job {
 public:
  using Slice =
      std::function<void(int64_t first, int64_t count)>;  // must not throw, nor start a job

  Job() = default;
  ~Job();  // waits until it is done
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  // The job must be done. A single slice is run at once; the first job of more starts the threads.
  void start(int64_t count, int64_t slice_length, Slice slice);
  bool done() const { return left_.load(std::memory_order_acquire) == 0; }

 private:
  friend class Crew;
  void run(int64_t first, int64_t count);

  alignas(64) std::atomic<int64_t> left_{0};  // the caller polls its cache line
  alignas(64) int64_t taken_ = 0;             // the crew's lock guards this and next_
  Job* next_ = nullptr;
  int64_t count_ = 0, slice_length_ = 0;
  Slice slice_;
};

// What a thread does while it waits for jobs: it runs a slice if the crew is short of hands, and
// otherwise yields its core. So jobs finish even if no thread could be started.
void help_or_yield();

// Runs a job to its end, and takes part in it.
void share_out(int64_t count, int64_t slice_length, const Job::Slice& slice);

// A core copies this in about 10 us, so the crew's lock costs little, and the threads end together.
inline constexpr int64_t kSliceBytes = int64_t{128} << 10;
// Less than this stays in one core's cache, and is done before the crew would have woken.
inline constexpr int64_t kBytesThatRepayTheCrew = int64_t{3} << 19;

// Calls loop(first, count) for parts of [0, count), whose members each touch about so many bytes.
// The parts depend on these arguments alone.
template <class Loop>
void in_parallel(int64_t count, int64_t bytes_each, const Loop& loop) {
  if (count <= kBytesThatRepayTheCrew / bytes_each) return loop(0, count);
  share_out(count, ceil_div(kSliceBytes, bytes_each), std::cref(loop));
}

}  // namespace gm::host
