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
  // A thread goes inside on these terms. Only those that take a seat count against the seats.
  struct Ticket {
    uint32_t weight, limit;
  };
  static constexpr uint32_t kSeat = 1U << 24, kClosed = 1U << 31;
  static constexpr Ticket kStanding{1, kClosed};
  static constexpr Ticket one_of(uint32_t seats) { return {kSeat, seats * kSeat}; }

  // Fails if the seats are taken, or if another thread has closed the gate.
  bool try_enter(Ticket ticket = kStanding) {
    uint32_t word = word_.load(std::memory_order_relaxed);
    while (word < ticket.limit || is_closed_by_this_thread()) {
      if (word_.compare_exchange_weak(word, word + ticket.weight, std::memory_order_acquire))
        return true;
    }
    return false;
  }
  void enter(Ticket ticket) {
    if (!try_enter(ticket)) wait_to_enter(ticket);
  }
  void leave(Ticket ticket = kStanding) {
    word_.fetch_sub(ticket.weight, std::memory_order_release);
  }

  // Keeps other threads out, and waits for those that are inside.
  void close(std::chrono::seconds patience);
  void open();
  // For a forked child, which has none of the threads that were inside.
  void reset();
  bool is_closed() const { return word_.load(std::memory_order_relaxed) >= kClosed; }
  bool is_closed_by_this_thread() const;

 private:
  void wait_to_enter(Ticket ticket);

  std::atomic<uint32_t> word_{0};  // the weights of the threads inside, plus kClosed
  std::atomic<pthread_t> closer_{};
};

// Leaves, at the end of its scope, a gate that has been entered.
class Inside {
 public:
  explicit Inside(Gate& gate, Gate::Ticket ticket = Gate::kStanding)
      : gate_(gate), ticket_(ticket) {}
  ~Inside() { gate_.leave(ticket_); }
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;

 private:
  Gate& gate_;
  Gate::Ticket ticket_;
};

}  // namespace gm
