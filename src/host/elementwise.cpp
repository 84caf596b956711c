// Scaling, and the Hadamard product.
#include <algorithm>
#include <type_traits>

#include "host/blocks.h"
#include "host/host.h"

namespace gm::host {
namespace {

// Neighbouring columns of a transposed input share cache lines. A strip this high keeps them
// cached.
constexpr int64_t kStripHeight = 64;

// a_step and b_step are the inputs' steps along a column.
template <class T, class AStep, class BStep>
void multiply_columns(const Hadamard<T>& problem, AStep a_step, BStep b_step) {
  const Hadamard<T> p = problem;  // a store to C cannot change a copy, so it stays in registers
  const auto for_each_entry = [&](auto compute) {
    for (int64_t j = 0; j < p.n(); ++j) {
      const T* a = &p.a(0, j);
      const T* b = &p.b(0, j);
      T* c = &p.c(0, j);
      for (int64_t i = 0; i < p.m(); ++i) compute(c[i], a[i * a_step], b[i * b_step]);
    }
  };
  const auto product = [&](T a, T b) {
    return conjugate_if(p.a.conjugated, a) * conjugate_if(p.b.conjugated, b);
  };
  // The general loop has too many cases for the compiler to take them all out of it.
  if (p.alpha == T(1) && !p.reads_output()) {
    for_each_entry([&](T& c, T a, T b) { c = product(a, b); });
  } else if (kIsComplex<T> && p.alpha == T(1) && p.beta == T(1)) {
    for_each_entry([&](T& c, T a, T b) { c += product(a, b); });
  } else {
    for_each_entry([&](T& c, T a, T b) { p.update(c, product(a, b)); });
  }
}

// Columns that are contiguous, or are one element repeated, get loops that can be vectorised.
template <class T>
void multiply_block(const Hadamard<T>& p) {
  constexpr std::integral_constant<int64_t, 0> kRepeated;
  constexpr std::integral_constant<int64_t, 1> kContiguous;
  if (p.a.column_major() && p.b.column_major())
    return multiply_columns(p, kContiguous, kContiguous);
  if (p.a.column_major() && p.b.row_step == 0) return multiply_columns(p, kContiguous, kRepeated);
  if (p.a.row_step == 0 && p.b.column_major()) return multiply_columns(p, kRepeated, kContiguous);
  // Rows that lie a multiple of 512 bytes apart compete for a few of the cache's sets.
  const bool crowded = std::max(p.a.row_step, p.b.row_step) * sizeof(T) % 512 == 0;
  const int64_t height = crowded ? kStripHeight / 4 : kStripHeight;
  for (int64_t i = 0; i < p.m(); i += height) {
    multiply_columns(p.block(i, 0, std::min(height, p.m() - i), p.n()), p.a.row_step, p.b.row_step);
  }
}

template <class T>
void scale_columns(const Scale<T>& problem) {
  const Scale<T> p = problem;  // as in multiply_columns()
  for (int64_t j = 0; j < p.n(); ++j) {
    T* column = &p.c(0, j);
    const auto [first, end] = p.c.region.rows_in(j, p.m());
    for (int64_t i = first; i < end; ++i) {
      p.apply(column[i], kIsComplex<T> && p.c.region.is_real_at(i, j));
    }
  }
}

}  // namespace

template <class T>
void run(Kernel /*kernel*/, const Hadamard<T>& problem) {
  const Hadamard<T> p = flattened(problem);
  const bool transposes = std::max(p.a.row_step, p.b.row_step) > 1;
  Blocks(p.m(), p.n(), 3 * sizeof(T), transposes ? kStripHeight : INT64_MAX)
      .for_each([&](int64_t /*index*/, auto... block) { multiply_block(p.block(block...)); });
}

template <class T>
void run(Kernel /*kernel*/, const Scale<T>& p) {
  const Blocks blocks(p.m(), p.n(), sizeof(T));
  for (int64_t item = 0; item < p.batch; ++item) {
    blocks.for_each([&](int64_t /*index*/, auto... block) {
      scale_columns(Scale<T>{{p.alpha, {}, {}, p.beta, p.c.item(item).block(block...)}});
    });
  }
}

#define GM_INSTANTIATE(T)                        \
  template void run(Kernel, const Hadamard<T>&); \
  template void run(Kernel, const Scale<T>&);
GM_FOR_EACH_TYPE(GM_INSTANTIATE)

}  // namespace gm::host
