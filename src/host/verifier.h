// The `verify` option: compares a result, entry by entry, with one computed on the host.
#pragma once
#include <vector>

#include "core/problem.h"

namespace gm::host {

// Works out in double what a problem should give, and how far off each entry may be. Products come
// from OpenBLAS. It must be made before the problem runs, from arrays that the host can address.
template <class Problem>
class Verifier {
 public:
  using T = typename Problem::Element;

  explicit Verifier(const Problem& p);
  // Fails with GM_VERIFY_FAILED at the first wrong entry. `result` is `callers` or a copy of it.
  // The message names the entry by its index in the caller's array, whatever the layout.
  void check(const View<const T>& result, const View<T>& callers) const;

 private:
  bool accepts(Wide<T> got, Wide<T> expected, size_t index) const;

  int64_t batch_;
  double alpha_;  // its magnitude
  // An entry may be off by the first times its magnitude, plus the second.
  double relative_error_, underflow_;
  bool may_leave_range_;  // an intermediate result, with finite terms
  std::vector<Wide<T>> expected_;
  std::vector<double> magnitudes_;  // |alpha| |A| |B| + |beta| |C|
  // NaN where a term is not finite. Empty if every magnitude is finite, as then no term can be.
  std::vector<double> taints_;
};

}  // namespace gm::host
