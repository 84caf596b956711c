// Problems in the terms of a column-major BLAS, which OpenBLAS and cuBLAS both are.
#pragma once
#include <climits>
#include <cstdlib>
#include <optional>

#include "core/problem.h"

namespace gm {

// Only OpenBLAS has the last one.
enum class BlasOp : uint8_t { kNone, kTranspose, kConjugateTranspose, kConjugate };

template <class T>
struct BlasMatrix {
  BlasOp op;
  const T* data;
  int64_t rows, cols, ld;  // as stored

  // Of the view, or of its transpose. Copying views would take as long as a small product.
  explicit BlasMatrix(const View<const T>& view, bool transposed = false) : data(view.data) {
    bool by_columns = view.column_major();
    // A single row or column may count as stored either way, and BLAS conjugates only what it
    // transposes.
    if (view.conjugated && !transposed && (view.cols == 1 || view.col_step == 1))
      by_columns = false;
    if (by_columns == transposed) {
      op = view.conjugated ? BlasOp::kConjugateTranspose : BlasOp::kTranspose;
    } else {
      op = view.conjugated ? BlasOp::kConjugate : BlasOp::kNone;
    }
    rows = by_columns ? view.rows : view.cols;
    cols = by_columns ? view.cols : view.rows;
    const int64_t step = by_columns ? view.col_step : view.row_step;
    ld = cols == 1 ? rows : step;
  }

  bool is_standard() const { return op != BlasOp::kConjugate && ld > 0; }
};

// The inputs of y = alpha op(A) x + beta y.
template <class T>
struct Gemv {
  BlasMatrix<T> a;
  const T* x;
  int64_t incx;
};

// A product as gemv, if it is one. gemv cannot conjugate x, and a vector that runs backwards is no
// matrix.
template <class T>
std::optional<Gemv<T>> as_gemv(const Product<T>& p) {
  const bool column = p.n() == 1 && !p.b.conjugated && p.a.ld() > 0;
  const bool row = p.m() == 1 && !p.a.conjugated && p.b.ld() > 0;
  if (!column && !row) return std::nullopt;
  const View<const T>& x = column ? p.b : p.a;
  return Gemv<T>{BlasMatrix(column ? p.a : p.b, !column), x.lowest(), x.increment()};
}

// cuBLAS gives wrong results for a vector with gaps that spans over 2^31 elements, even in its
// 64-bit routines, and in gemm too.
template <class T>
bool is_far_flung_vector(const View<T>& x) {
  return (x.rows == 1 || x.cols == 1) && x.increment() != 1 &&
         std::abs(x.increment()) * (x.size() - 1) > INT_MAX;
}
template <class T>
bool has_far_flung_vector(const Product<T>& p) {
  return p.is_matrix_vector() &&
         (is_far_flung_vector(p.a) || is_far_flung_vector(p.b) || is_far_flung_vector(p.c));
}

// As as_gemv(), with only what every BLAS has.
template <class T>
std::optional<Gemv<T>> as_standard_gemv(const Product<T>& p) {
  const std::optional<Gemv<T>> v = as_gemv(p);
  return v && p.batch == 1 && v->a.is_standard() ? v : std::nullopt;
}

// Whether every BLAS's gemm can take the product. If not, it may take the transpose, unless a
// conjugated column-major matrix meets a vector that runs backwards.
template <class T>
bool is_standard_gemm(const Product<T>& p) {
  return p.c.column_major() && p.c.ld() > 0 && BlasMatrix(p.a).is_standard() &&
         BlasMatrix(p.b).is_standard();
}

// The A of syrk or herk, for a square on the diagonal.
template <class T>
BlasMatrix<T> rank_update_factor(const Product<T>& p) {
  View<const T> a = p.a;
  if (p.m() == 1) a.conjugated = false;  // x . conj(x) is conj(x) . x
  return BlasMatrix(a);
}

// Cuts a product whose C is a block of a triangle into what BLAS has routines for: rectangles, and
// a square whose diagonal is the triangle's.
template <class T, class Rectangle, class Square>
void for_each_piece(const Product<T>& p, Rectangle rectangle, Square square) {
  const Region& region = p.c.region;
  const auto whole_if_inside = [&](int64_t i, int64_t j, int64_t height, int64_t width) {
    if (height > 0 && width > 0 && region.contains(i, j))
      rectangle(p.block(i, j, 0, height, width, p.k()));
  };
  if (region.is_whole()) return rectangle(p);
  const int64_t top = std::max<int64_t>(0, -region.offset * region.per_row);
  const int64_t left = std::max<int64_t>(0, -region.offset * region.per_col);
  const int64_t side = std::min(p.m() - top, p.n() - left);
  if (side <= 0) return whole_if_inside(0, 0, p.m(), p.n());
  square(p.block(top, left, 0, side, side, p.k()));
  whole_if_inside(0, 0, top, p.n());
  whole_if_inside(0, 0, p.m(), left);
  whole_if_inside(top + side, left, p.m() - top - side, side);
  whole_if_inside(top, left + side, side, p.n() - left - side);
}

}  // namespace gm
