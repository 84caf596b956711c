// Sustained timing of several implementations in turn, within a budget.
#pragma once
#include <chrono>
#include <functional>
#include <vector>

namespace gm::cli {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

using Work = std::function<void()>;

// The median seconds a call of each work, all of which have been called once. The first is ours,
// and the others are peers. `queued` work returns before it is done, so CUDA events time it. Each
// is timed once, whatever the budget; that call and the earlier one count towards it.
std::vector<double> time_in_turns(const std::vector<Work>& works, bool queued, double budget);

}  // namespace gm::cli
