// The error measure E: the largest |computed - exact| / (u (|alpha||A||B| + |beta||C|)) over the
// entries, where u is 2^-24 or 2^-53, and |x| is a complex number's modulus.
#pragma once
#include <vector>

#include "core/shape.h"
#include "harness/tasks.h"

namespace gm::harness {

constexpr int64_t kSomeEntries = 4096;
constexpr int64_t kAllEntries = INT64_MAX;

// The double-double result of a Product, Hadamard or Dot, whose views may have any steps. A
// triangle must be a whole square's.
template <class Problem>
class Reference {
 public:
  using T = typename Problem::Element;

  // Reads A and B, and C unless beta is 0, so it is made before the call. All lie in `memory`.
  Reference(Memory memory, const Problem& p, int64_t entries = kSomeEntries);

  // E of a result. It is infinite if an entry is wrongly NaN or Inf, or is not 0 where |A||B| is.
  // Entries with a term or a sum that is not finite in T are left out, and underflow is excused.
  double error(Memory memory, const View<const T>& result) const;

 private:
  using Limits = std::numeric_limits<Real<T>>;

  Sample sample_;
  double underflow_;
  std::vector<ExactSum> exact_;
};

}  // namespace gm::harness
