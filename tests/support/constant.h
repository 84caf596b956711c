// Arrays that hold one value throughout, for large cases whose answer is known without a reference.
#pragma once
#include <algorithm>

#include "harness/buffer.h"
#include "support/library.h"
#include "support/memory.h"

namespace gm::test {

template <class T>
class Constant {
 public:
  Constant(Memory memory, int64_t size, T value)
      : memory_(memory), size_(size), buffer_(memory, size * sizeof(T)) {
    fill(value);
  }

  T* data() const { return buffer_.as<T>(); }
  void set(int64_t index, T value) { copy(memory_, data() + index, &value, sizeof value); }

  void fill(T value) {
    const std::vector<T> start(std::min(size_, kPart), value);
    copy(memory_, data(), start.data(), start.size() * sizeof(T));
    for (int64_t done = kPart; done < size_; done *= 2) {
      copy(memory_, data() + done, data(), std::min(done, size_ - done) * sizeof(T));
    }
  }

  void check_all(T expected) const { check(0, size_, expected); }
  void check(int64_t first, int64_t end, T expected) const {
    std::vector<T> part;
    for (; first < end; first += kPart) {
      part.resize(std::min(kPart, end - first));
      copy(memory_, part.data(), data() + first, part.size() * sizeof(T));
      const auto wrong = std::find_if(part.begin(), part.end(), [&](T x) { return x != expected; });
      CHECK(wrong == part.end(), "element ", first + (wrong - part.begin()), " of ", size_, " in ",
            name_of(memory_), " memory is ", *wrong, ", expected ", expected, ", on ",
            gm_last_route());
    }
  }

 private:
  static constexpr int64_t kPart = 1 << 20;
  Memory memory_;
  int64_t size_;
  harness::Buffer buffer_;
};

// C = A B + beta C for dense square matrices.
template <class T>
gm_status square_product(int64_t n, const T* a, const T* b, T* c, T beta = 0) {
  return gemm<T>(kColumns, kN, kN, n, n, n, 1, a, n, b, n, beta, c, n);
}

template <class T>
void check_product_of_ones(Memory memory, int64_t n) {
  const Constant<T> ones(memory, n * n, 1);
  const Constant<T> c(memory, n * n, -1);
  CHECK_SUCCESS(square_product(n, ones.data(), ones.data(), c.data()));
  c.check_all(static_cast<T>(n));
}

}  // namespace gm::test
