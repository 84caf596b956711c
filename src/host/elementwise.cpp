// Scaling, the Hadamard product, and the dot product of two matrices.
#include <algorithm>
#include <array>
#include <numeric>

#include "host/host.h"
#include "host/vectorised.h"

namespace gm::host {
namespace {

// Whether each column is contiguous, or is one element repeated.
template <class T>
bool suits_columns(const View<const T>& x) {
  return x.column_major() || x.row_step == 0;
}

// A and B suit columns.
template <class T>
void multiply_columns(const Hadamard<T>& problem) {
  const Hadamard<T> p = problem;  // a store to C cannot change a copy, so it stays in registers
  for (int64_t j = 0; j < p.n(); ++j) {
    const T* a = &p.a(0, j);
    const T* b = &p.b(0, j);
    T* c = &p.c(0, j);
    const auto multiply = [&](auto a_at, auto b_at) {
      for (int64_t i = 0; i < p.m(); ++i) {
        p.update(c[i],
                 conjugate_if(p.a.conjugated, a_at(i)) * conjugate_if(p.b.conjugated, b_at(i)));
      }
    };
    const auto along = [](const T* column) { return [column](int64_t i) { return column[i]; }; };
    const auto always = [](T value) { return [value](int64_t /*i*/) { return value; }; };
    if (p.a.row_step != 0 && p.b.row_step != 0) {
      multiply(along(a), along(b));
    } else if (p.a.row_step != 0) {
      multiply(along(a), always(*b));
    } else if (p.b.row_step != 0) {
      multiply(always(*a), along(b));
    } else {
      multiply(always(*a), always(*b));
    }
  }
}

// Two squares of this side stay in the first-level cache.
constexpr int64_t kSide = 32;
template <class T>
using Square = std::array<T, kSide * kSide>;

// The block itself if it suits columns, and otherwise a copy in `square` that does.
template <class T>
View<const T> by_columns(const View<const T>& block, Square<T>& square) {
  if (suits_columns(block)) return block;
  const View<T> copy{square.data(), block.rows, block.cols, 1, kSide};
  for (int64_t i = 0; i < block.rows; ++i) {
    for (int64_t j = 0; j < block.cols; ++j) copy(i, j) = block.value(i, j);
  }
  return copy.as_const();
}

template <class T>
void multiply_squares(const Hadamard<T>& p) {
  Square<T> a;
  Square<T> b;
  for (int64_t j = 0; j < p.n(); j += kSide) {
    for (int64_t i = 0; i < p.m(); i += kSide) {
      Hadamard<T> block = p.block(i, j, std::min(kSide, p.m() - i), std::min(kSide, p.n() - j));
      block.a = by_columns(block.a, a);
      block.b = by_columns(block.b, b);
      multiply_columns(block);
    }
  }
}

// In double whatever T is, with enough separate sums to fill the vector units.
template <class T>
Wide<T> sum_of_products(const View<const T>& a, const View<const T>& b) {
  constexpr int kLanes = 16;
  std::array<Wide<T>, kLanes> sums{};
  Wide<T> rest = 0;
  for (int64_t j = 0; j < a.cols; ++j) {
    const T* x = &a(0, j);
    const T* y = &b(0, j);
    const auto term = [&](int64_t i) {
      return Wide<T>(conjugate_if(a.conjugated, x[i])) * Wide<T>(y[i]);
    };
    int64_t i = 0;
    for (; i + kLanes <= a.rows; i += kLanes) {
      for (int lane = 0; lane < kLanes; ++lane) sums[lane] += term(i + lane);
    }
    for (; i < a.rows; ++i) rest += term(i);
  }
  return std::accumulate(sums.begin(), sums.end(), rest);
}

}  // namespace

template <class T>
void run(Kernel /*kernel*/, const Hadamard<T>& p) {
  if (suits_columns(p.a) && suits_columns(p.b)) {
    run_vectorised([&] { multiply_columns(flattened(p)); });
  } else {
    run_vectorised([&] { multiply_squares(p); });
  }
}

template <class T>
void run(Kernel /*kernel*/, const Dot<T>& p) {
  const Dot<T> flat = flattened(p);
  run_vectorised([&] { p.update(*p.c.data, static_cast<T>(sum_of_products(flat.a, flat.b))); });
}

template <class T>
void run(Kernel /*kernel*/, const Scale<T>& p) {
  const Scale<T> s = p;  // as in multiply_columns()
  for (int64_t item = 0; item < s.batch; ++item) {
    for (int64_t j = 0; j < s.n(); ++j) {
      T* column = &s.c.item(item)(0, j);
      const auto [first, end] = s.c.region.rows_in(j, s.m());
      for (int64_t i = first; i < end; ++i) {
        s.apply(column[i], kIsComplex<T> && s.c.region.is_real_at(i, j));
      }
    }
  }
}

#define GM_INSTANTIATE(T)                        \
  template void run(Kernel, const Hadamard<T>&); \
  template void run(Kernel, const Dot<T>&);      \
  template void run(Kernel, const Scale<T>&);
GM_FOR_EACH_TYPE(GM_INSTANTIATE)

}  // namespace gm::host
