// A problem as the host can address it: its device arrays are replaced by copies.
#pragma once
#include <vector>

#include "staging/dense_copy.h"

namespace gm::staging {

template <class Problem>
class HostMirror {
 public:
  using T = typename Problem::Element;

  // Waits for the queue's earlier work.
  HostMirror(const gpu::Queue& queue, const Problem& p, const Residence& residence)
      : queue_(queue), original_(p), mirror_(p) {
    if (residence.a == Memory::kDevice) mirror_.a = fetch(p.a, true, a_).as_const();
    if (residence.b == Memory::kDevice) mirror_.b = fetch(p.b, true, b_).as_const();
    if (residence.c == Memory::kDevice) mirror_.c = fetch(p.c.as_const(), p.reads_output(), c_);
    queue.wait();
  }

  const Problem& problem() const { return mirror_; }

  // These two bring one of the copies of C up to date with the other, and wait.
  void send_output() const { synchronise(original_.c, mirror_.c); }
  void fetch_output() const { synchronise(mirror_.c, original_.c); }

 private:
  View<T> fetch(const View<const T>& view, bool read, std::vector<T>& storage) const {
    View<const T> distinct = view;
    if (view.ld() == 0) (view.column_major() ? distinct.cols : distinct.rows) = 1;
    storage.resize(dense_elements(distinct, original_.batch));
    const View<T> twin = dense_twin(distinct, storage.data());
    if (read) copy(queue_, twin, distinct, original_.batch);
    if (view.ld() == 0) {
      return {twin.data,     view.rows, view.cols, view.row_step,
              view.col_step, 0,         {},        view.conjugated};
    }
    return twin;
  }

  void synchronise(const View<T>& to, const View<T>& from) const {
    if (!c_.empty()) copy(queue_, to, from.as_const(), original_.batch);
    queue_.wait();
  }

  const gpu::Queue& queue_;
  Problem original_, mirror_;
  std::vector<T> a_, b_, c_;
};

}  // namespace gm::staging
