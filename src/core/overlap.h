// Finds arrays that share an element, where that is cheap to see. It never reports a false one:
// disjoint blocks of one array are legal, though their address ranges interleave.
#pragma once
#include <cstdlib>

#include "core/view.h"

namespace gm {

// The elements of a view as `count` runs of `length`, which lie `step` apart.
struct Runs {
  int64_t length, count, step;

  template <class T>
  explicit Runs(const View<T>& view)
      : length(view.column_major() ? view.rows : view.cols),
        count(view.column_major() ? view.cols : view.rows),
        step(std::abs(view.ld())) {
    if (step == 0) count = 1;
    if (step == length) {  // no padding, so it is one run
      length *= count;
      count = 1;
    }
  }
  int64_t extent() const { return (count - 1) * step + length; }
};

// Whether `upper`, which starts `offset` >= 0 elements after `lower`, shares an element with it.
inline bool runs_meet(const Runs& lower, const Runs& upper, int64_t offset) {
  if (offset >= lower.extent()) return false;
  if (lower.count == 1) return true;
  // If the steps are equal, every run of `upper` falls in the same place as its first one.
  const int64_t within = offset % lower.step;
  return within < lower.length || within + upper.length > lower.step;
}

template <class T, class U>
bool share_an_element(const View<const T>& x, const View<U>& y) {
  const auto x_start = reinterpret_cast<uintptr_t>(x.lowest());
  const auto y_start = reinterpret_cast<uintptr_t>(y.lowest());
  const auto elements = [](uintptr_t bytes) { return static_cast<int64_t>(bytes / sizeof(T)); };
  return x_start > y_start ? runs_meet(Runs(y), Runs(x), elements(x_start - y_start))
                           : runs_meet(Runs(x), Runs(y), elements(y_start - x_start));
}

}  // namespace gm
