#include "cli/timing.h"

#include <algorithm>
#include <cmath>

#include "harness/device.h"

namespace gm::cli {
namespace {

// A GPU slows down under its power limit within a tenth of a second, so turns are few and long.
constexpr int kRounds = 5;
// A peer this far behind the best one, whose calls are long, leaves the budget to the others.
constexpr double kHopeless = 3;

// Beside a longer call, what the turn before it has left behind does not matter.
constexpr double kShortCall = 0.02;

struct Runner {
  const Work& work;
  double latest;  // seconds a call
  int64_t calls = 0;
  std::vector<double> turns{};
};

double seconds_each(const Work& work, bool queued, int64_t calls) {
  const auto repeat = [&] {
    for (int64_t call = 0; call < calls; ++call) work();
  };
  const Stopwatch wall;
  if (!queued) repeat();
  const double seconds = queued ? harness::device::seconds_of(repeat) : wall.seconds();
  constexpr double kClockTick = 1e-9;
  return std::max(seconds, kClockTick) / static_cast<double>(calls);
}

// Gives each runner calls for an equal share of `seconds`, and returns how long they will take.
double plan_round(const std::vector<Runner*>& runners, double seconds) {
  constexpr double kMostCalls = 1e12;
  double total = 0;
  for (Runner* runner : runners) {
    const double share = seconds / static_cast<double>(runners.size());
    const double calls = std::clamp(std::floor(share / runner->latest), 1.0, kMostCalls);
    runner->calls = static_cast<int64_t>(calls);
    total += calls * runner->latest;
  }
  return total;
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace

std::vector<double> time_in_turns(const std::vector<Work>& works, bool queued, double budget) {
  const Stopwatch wall;
  std::vector<Runner> all;
  double best_peer = INFINITY;
  for (const Work& work : works) {
    all.push_back({work, seconds_each(work, queued, 1)});
    if (all.size() > 1) best_peer = std::min(best_peer, all.back().latest);
  }
  budget -= wall.seconds();  // for the warm-up calls, apart from loading that happens only once

  std::vector<Runner*> runners;
  for (Runner& runner : all) {
    const bool cheap = runner.latest * kRounds * static_cast<double>(all.size()) < budget;
    if (runners.empty() || cheap || runner.latest < kHopeless * best_peer) {
      runners.push_back(&runner);
    }
  }
  for (int rounds_left = kRounds; rounds_left > 0; --rounds_left) {
    const double left = budget - wall.seconds();
    if (plan_round(runners, left / rounds_left) > left) break;
    for (Runner* runner : runners) {
      // On host memory the first call after a peer's turn pays for it: 2 ms after cublasXt's.
      if (!queued && runner->latest < kShortCall) runner->work();
      runner->latest = seconds_each(runner->work, queued, runner->calls);
      runner->turns.push_back(runner->latest);
    }
  }

  std::vector<double> seconds(all.size());
  std::transform(all.begin(), all.end(), seconds.begin(), [](const Runner& runner) {
    return runner.turns.empty() ? runner.latest : median(runner.turns);
  });
  return seconds;
}

}  // namespace gm::cli
