// Counts the threads that are in some stretch of code, so that a fork or an exit can wait for them.
#pragma once
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cstdint>

namespace gm {

// exit() may be called in a signal handler that has interrupted a call, or while a call waits for a
// stream that never ends. So it waits for calls only this long.
inline constexpr std::chrono::seconds kPatienceAtExit{5};

// Passing costs one locked instruction each way. Waiting is rare, so it sleeps and looks again.
class Gate {
 public:
  static constexpr uint32_t kAnyNumber = 1U << 31;

  // Fails if so many threads are inside already, or if another thread has closed the gate.
  bool try_enter(uint32_t seats = kAnyNumber) {
    uint32_t word = word_.load(std::memory_order_relaxed);
    while (word < seats || is_closed_by_this_thread()) {
      if (word_.compare_exchange_weak(word, word + 1, std::memory_order_acquire)) return true;
    }
    return false;
  }
  void enter(uint32_t seats = kAnyNumber) {
    if (!try_enter(seats)) wait_to_enter(seats);
  }
  void leave() { word_.fetch_sub(1, std::memory_order_release); }

  // Keeps other threads out, and waits for those that are inside.
  void close(std::chrono::seconds patience);
  void open();
  // For a forked child, which has none of the threads that were inside.
  void reset();
  bool is_closed() const { return word_.load(std::memory_order_relaxed) >= kClosed; }
  bool is_closed_by_this_thread() const;

 private:
  static constexpr uint32_t kClosed = kAnyNumber;

  void wait_to_enter(uint32_t seats);

  std::atomic<uint32_t> word_{0};  // the threads inside, plus kClosed
  std::atomic<pthread_t> closer_{};
};

// Leaves, at the end of its scope, a gate that has been entered.
class Inside {
 public:
  explicit Inside(Gate& gate) : gate_(gate) {}
  ~Inside() { gate_.leave(); }
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;

 private:
  Gate& gate_;
};

}  // namespace gm
