#include "core/gate.h"

#include <algorithm>
#include <thread>

#include "core/no_cancel.h"

namespace gm {
namespace {

template <class Condition>
void wait_until(Condition holds) {
  constexpr std::chrono::microseconds kLongestNap{2000};
  const NoCancel no_cancel;
  for (std::chrono::microseconds nap{1}; !holds(); nap = std::min(2 * nap, kLongestNap)) {
    std::this_thread::sleep_for(nap);
  }
}

}  // namespace

void Gate::wait_to_enter(Ticket ticket) {
  wait_until([&] { return try_enter(ticket); });
}

void Gate::close(std::chrono::seconds patience) {
  using Clock = std::chrono::steady_clock;
  if (is_closed_by_this_thread()) return;
  const Clock::time_point start = Clock::now();
  const auto is_late = [&] {
    return std::chrono::duration_cast<std::chrono::seconds>(Clock::now() - start) >= patience;
  };
  wait_until([&] { return word_.fetch_or(kClosed) < kClosed || is_late(); });
  closer_ = pthread_self();
  wait_until([&] { return word_ == kClosed || is_late(); });
}

void Gate::open() {
  closer_ = pthread_t{};
  word_ &= ~kClosed;
}

void Gate::reset() {
  closer_ = pthread_t{};
  word_ = 0;
}

bool Gate::is_closed_by_this_thread() const { return pthread_equal(closer_, pthread_self()) != 0; }

}  // namespace gm
