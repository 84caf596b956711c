#include "host/crew.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <new>
#include <thread>

#include "host/host.h"

namespace gm::host {
namespace {

// More threads than this add nothing: the bus, or the memory, is busy.
constexpr int kMostWorkers = 11;
// With this many at work, a caller is more use watching the GPU than copying.
constexpr int kEnoughWorkers = 6;
// Waking a thread takes as long as several slices, so it stays awake through short gaps.
constexpr std::chrono::microseconds kStayAwake{500};

}  // namespace

// It is never destroyed and its threads are never joined, so calls may come from atexit.
class Crew {
 public:
  void add(Job& job) {
    std::call_once(hired_, [this] { hire(); });
    // A thread that blocked on the lock would sleep for far longer than anyone holds it.
    while (!mutex_.try_lock()) std::this_thread::yield();
    job.taken_ = 0;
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

  bool run_a_slice() {
    if (oldest_.load(std::memory_order_relaxed) == nullptr) return false;
    std::unique_lock lock(mutex_, std::try_to_lock);
    Job* job = lock ? oldest_.load() : nullptr;
    if (job == nullptr) return false;
    const int64_t first = job->taken_;
    const int64_t count = std::min(job->slice_length_, job->count_ - first);
    job->taken_ += count;
    if (job->taken_ == job->count_) oldest_ = job->next_;
    lock.unlock();
    job->run(first, count);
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
    const auto run = [](void* self) -> void* { static_cast<Crew*>(self)->work(); };
    for (int hired = 0; hired < std::min(host::thread_count() - 1, kMostWorkers); ++hired) {
      pthread_t thread{};
      if (pthread_create(&thread, nullptr, run, this) != 0) break;
      pthread_setname_np(thread, "gpumat crew");
      pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &callers, nullptr);
  }

  [[noreturn]] void work() {
    using Clock = std::chrono::steady_clock;
    while (true) {
      ++awake_;
      for (auto busy_at = Clock::now(); Clock::now() - busy_at < kStayAwake;) {
        if (run_a_slice()) {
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
  std::atomic<Job*> oldest_{nullptr};  // the list of jobs that have slices left
  Job* newest_ = nullptr;
};

namespace {

Crew& crew = *new Crew;

// A forked child has none of the threads, and the lock may be held for ever.
[[gnu::constructor]] void start_afresh_after_forks() {
  pthread_atfork(nullptr, nullptr, [] { new (&crew) Crew; });
}

}  // namespace

Job::~Job() {
  while (!done()) help_or_yield();
}

void Job::start(int64_t count, int64_t slice_length, Slice slice) {
  count_ = count;
  slice_length_ = slice_length;
  slice_ = std::move(slice);
  left_ = count;
  if (count <= slice_length) {
    run(0, count);
  } else {
    crew.add(*this);
  }
}

void Job::run(int64_t first, int64_t count) {
  slice_(first, count);
  left_.fetch_sub(count, std::memory_order_release);  // after this the job may be gone
}

void help_or_yield() {
  if (!crew.short_of_hands() || !crew.run_a_slice()) std::this_thread::yield();
}

void share_out(int64_t count, int64_t slice_length, const Job::Slice& slice) {
  Job job;
  job.start(count, slice_length, slice);
  while (!job.done()) {
    if (!crew.run_a_slice()) std::this_thread::yield();
  }
}

}  // namespace gm::host
