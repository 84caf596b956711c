// Shares out a loop over the entries of a matrix.
#pragma once
#include <algorithm>

#include "host/crew.h"
#include "host/vectorised.h"

namespace gm::host {

// A matrix in blocks of about a slice of the crew's work, or in one if it is small. They depend on
// nothing but the arguments, so sums over them do not depend on the threads.
class Blocks {
 public:
  // Each entry stands for so many bytes, in all arrays together.
  Blocks(int64_t m, int64_t n, int64_t entry_bytes, int64_t most_height = INT64_MAX)
      : m_(m), n_(n), height_(m), width_(n) {
    if (m * n <= kBytesThatRepayTheCrew / entry_bytes) return;
    const int64_t entries = kSliceBytes / entry_bytes;
    height_ = std::min({m, entries, std::max(most_height, entries / n)});
    width_ = entries / height_;
    count_ = ceil_div(m, height_) * ceil_div(n, width_);
  }

  int64_t count() const { return count_; }

  // Calls visit(index, i, j, height, width) for each, in any order and on any thread.
  template <class Visit>
  void for_each(const Visit& visit) const {
    const auto one = [&](int64_t index, int64_t i, int64_t j) {
      run_vectorised(
          [&] { visit(index, i, j, std::min(height_, m_ - i), std::min(width_, n_ - j)); });
    };
    if (count_ == 1) return one(0, 0, 0);
    const int64_t in_a_column = ceil_div(m_, height_);
    share_out(count_, 1, [&](int64_t index, int64_t /*count*/) {
      one(index, index % in_a_column * height_, index / in_a_column * width_);
    });
  }

 private:
  int64_t m_, n_, height_, width_, count_ = 1;
};

}  // namespace gm::host
