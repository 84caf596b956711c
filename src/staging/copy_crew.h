// The threads that copy between the caller's arrays and pinned buffers. One core moves a tenth of
// what the bus can take. All calls share one crew, which never touches CUDA.
#pragma once
#include <atomic>

#include "staging/host_block.h"

namespace gm::staging {

enum class Direction : uint8_t { kToGpu, kToHost };

// Bytes [first, first + count) of a block's packed form, and the buffer that they pass through.
struct HostCopy {
  Direction direction;
  HostBlock block;
  int64_t first, count;
  std::byte* buffer;
};

class CopyJob {
 public:
  CopyJob() = default;
  ~CopyJob();  // waits until it is done
  CopyJob(const CopyJob&) = delete;
  CopyJob& operator=(const CopyJob&) = delete;

  // The job must be done. The first large one starts the crew's threads.
  void start(const HostCopy& copy);
  bool done() const { return bytes_left_.load(std::memory_order_acquire) == 0; }

 private:
  friend class Crew;
  void copy_slice(int64_t offset, int64_t bytes);

  HostCopy copy_{};
  alignas(64) std::atomic<int64_t> bytes_left_{0};  // the caller polls its cache line
  // The crew's lock guards these.
  alignas(64) int64_t bytes_taken_ = 0;
  CopyJob* next_ = nullptr;
};

// What a thread does while it waits for jobs: it copies a slice if the crew is short of hands, and
// otherwise yields its core. So jobs finish even if no thread could be started.
void help_or_yield();

}  // namespace gm::staging
