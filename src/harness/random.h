// Random numbers that depend only on a seed and a position, so that any thread can make any of
// them.
#pragma once
#include <cmath>

#include "core/portable.h"

namespace gm::harness {

constexpr double kTwoPi = 6.283185307179586;

// SplitMix64.
class Random {
 public:
  GM_HOST_DEVICE explicit Random(uint64_t seed) : state_(seed) {}

  // An unrelated sequence for each index.
  GM_HOST_DEVICE Random at(int64_t index) const {
    return Random(Random(Random(state_).bits() + static_cast<uint64_t>(index)).bits());
  }

  GM_HOST_DEVICE uint64_t bits() {
    uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }
  // In [0, count).
  GM_HOST_DEVICE int64_t below(int64_t count) {
    return static_cast<int64_t>(bits() % static_cast<uint64_t>(count));
  }
  // In [-limit, limit].
  GM_HOST_DEVICE int within(int limit) { return static_cast<int>(below(2 * limit + 1)) - limit; }
  // In (0, 1).
  GM_HOST_DEVICE double uniform() { return static_cast<double>((bits() >> 11) | 1) * 0x1p-53; }
  // In (-1, 1).
  GM_HOST_DEVICE double centred() { return 2 * uniform() - 1; }
  // Below 9 in size.
  GM_HOST_DEVICE double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(kTwoPi * uniform());
  }

 private:
  uint64_t state_;
};

}  // namespace gm::harness
