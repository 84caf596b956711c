#include "staging/copy_crew.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>

#include "host/host.h"

namespace gm::staging {
namespace {

// All threads work on the oldest job, a slice each, so that its buffer is ready soon. Smaller
// slices than these make them queue for the lock.
constexpr int64_t kSlicesInAJob = 16;
constexpr int64_t kLeastSliceBytes = int64_t{64} << 10;
// More threads than this add nothing: the bus is full.
constexpr int kMostWorkers = 11;
// With this many at work, a caller is more use watching the GPU than copying.
constexpr int kEnoughWorkers = 6;
// Waking a thread takes as long as several slices, so it stays awake through short gaps.
constexpr std::chrono::microseconds kStayAwake{500};

}  // namespace

// It is never destroyed and its threads are never joined, so calls may come from atexit. A forked
// child, which lacks the threads, computes on the host and never comes here.
class Crew {
 public:
  static Crew& shared() {
    static Crew& crew = *new Crew;
    return crew;
  }

  void add(CopyJob& job) {
    std::call_once(hired_, [this] { hire(); });
    // A thread that blocked on the lock would sleep for far longer than anyone holds it.
    while (!mutex_.try_lock()) std::this_thread::yield();
    job.bytes_taken_ = 0;
    job.next_ = nullptr;
    if (oldest_ == nullptr) {
      oldest_ = &job;
    } else {
      newest_->next_ = &job;
    }
    newest_ = &job;
    mutex_.unlock();
    work_arrived_.notify_one();
  }

  bool short_of_hands() const { return awake_ < kEnoughWorkers; }

  bool copy_a_slice() {
    if (oldest_.load(std::memory_order_relaxed) == nullptr) return false;
    std::unique_lock lock(mutex_, std::try_to_lock);
    CopyJob* job = lock ? oldest_.load() : nullptr;
    if (job == nullptr) return false;
    const int64_t offset = job->bytes_taken_;
    const int64_t share = round_up(ceil_div(job->copy_.count, kSlicesInAJob), kLeastSliceBytes);
    const int64_t bytes = std::min(share, job->copy_.count - offset);
    job->bytes_taken_ += bytes;
    if (job->bytes_taken_ == job->copy_.count) oldest_ = job->next_;
    lock.unlock();
    job->copy_slice(offset, bytes);
    return true;
  }

 private:
  // The threads inherit a mask that leaves the program's signals to the program's own threads.
  void hire() {
    sigset_t blocked;
    sigset_t callers;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &callers);
    const auto run = [](void* crew) -> void* { static_cast<Crew*>(crew)->work(); };
    for (int hired = 0; hired < std::min(host::thread_count() - 1, kMostWorkers); ++hired) {
      pthread_t thread{};
      if (pthread_create(&thread, nullptr, run, this) != 0) break;
      pthread_setname_np(thread, "gpumat copy");
      pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &callers, nullptr);
  }

  [[noreturn]] void work() {
    using Clock = std::chrono::steady_clock;
    while (true) {
      ++awake_;
      for (auto busy_at = Clock::now(); Clock::now() - busy_at < kStayAwake;) {
        if (copy_a_slice()) {
          busy_at = Clock::now();
        } else {
          std::this_thread::yield();
        }
      }
      --awake_;
      {
        std::unique_lock lock(mutex_);
        work_arrived_.wait(lock, [this] { return oldest_ != nullptr; });
      }
      // Each thread wakes two more, which is sooner done than if the caller woke them all.
      work_arrived_.notify_one();
      work_arrived_.notify_one();
    }
  }

  std::once_flag hired_;
  std::atomic<int> awake_{0};
  std::mutex mutex_;
  std::condition_variable work_arrived_;
  std::atomic<CopyJob*> oldest_{nullptr};  // the list of jobs that have slices left
  CopyJob* newest_ = nullptr;
};

CopyJob::~CopyJob() {
  while (!done()) help_or_yield();
}

void CopyJob::start(const HostCopy& copy) {
  Crew& crew = Crew::shared();
  copy_ = copy;
  bytes_left_ = copy.count;
  if (copy.count <= kLeastSliceBytes) {
    copy_slice(0, copy.count);
  } else {
    crew.add(*this);
  }
}

void CopyJob::copy_slice(int64_t offset, int64_t bytes) {
  if (copy_.direction == Direction::kToGpu) {
    copy_.block.pack(copy_.buffer + offset, copy_.first + offset, bytes);
  } else {
    copy_.block.unpack(copy_.buffer + offset, copy_.first + offset, bytes);
  }
  bytes_left_.fetch_sub(bytes, std::memory_order_release);  // after this the job may be gone
}

void help_or_yield() {
  Crew& crew = Crew::shared();
  if (!crew.short_of_hands() || !crew.copy_a_slice()) std::this_thread::yield();
}

}  // namespace gm::staging
