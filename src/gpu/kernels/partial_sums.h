// The end of a reduction that several blocks share. Each leaves its part in scratch, and a second
// kernel adds the parts in a fixed order.
#pragma once
#include "gpu/gpu.h"

namespace gm::gpu {

template <class T>
class PartialSums {
 public:
  // Takes room for `parts` dense copies of the problem's C. It is false if there is none.
  PartialSums(Queue& queue, const Operands<T>& p, int parts);
  explicit operator bool() const { return static_cast<bool>(scratch_); }

  View<T> first() const {
    return {static_cast<T*>(scratch_.data()), p_.m(), p_.n(), 1, p_.m(), p_.c.size(), p_.c.region};
  }
  // From one part to the next: a whole number of slots.
  int64_t step() const { return step_; }

  // Queues C = alpha (the sum of the parts) + beta C.
  void add_up() const;

 private:
  Queue& queue_;
  const Operands<T>& p_;
  int parts_;
  int64_t step_;
  Scratch scratch_;
};

// Calls launch(product, splits, step) once. The kernel's split s is to update the C that lies
// s * step after the product's. There is only one split if there is no scratch for more.
template <class T, class Launch>
void with_splits(Queue& queue, const Product<T>& p, int splits, Launch launch) {
  if (splits > 1) {
    if (const PartialSums<T> partial(queue, p, splits); partial) {
      launch(Product<T>{{T(1), p.a, p.b, T(0), partial.first(), p.batch}}, splits, partial.step());
      return partial.add_up();
    }
  }
  launch(p, 1, 0);
}

}  // namespace gm::gpu
