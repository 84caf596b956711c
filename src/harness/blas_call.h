// What the peers share: every BLAS lists a product's arguments in the same order.
#pragma once
#include "core/problem.h"
#include "core/shared_library.h"

namespace gm::harness {

// The function named `before`, then the letter for T (one of `letters`), then `after`.
template <class Function, class T>
Function* typed_function(const SharedLibrary& library, const char* before, const char (&letters)[3],
                         const char* after) {
  return library.function<Function>(text(before, letters[sizeof(T) == sizeof(double)], after));
}

template <class T>
Product<T> with_column_major_c(const Product<T>& p) {
  return p.c.column_major() ? p : p.transposed();
}

// Calls gemm(transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) for a column-major C.
// `flags` are the library's values for untransposed and transposed.
template <class T, class Flag, class Gemm>
void call_as_gemm(const Product<T>& p, const Flag (&flags)[2], Gemm gemm) {
  gemm(flags[!p.a.column_major()], flags[!p.b.column_major()], p.m(), p.n(), p.k(), p.alpha,
       p.a.data, p.a.ld(), p.b.data, p.b.ld(), p.beta, p.c.data, p.c.ld());
}

// Calls gemv(trans, m, n, alpha, a, lda, x, incx, beta, y, incy).
template <class T, class Flag, class Gemv>
void call_as_gemv(const Product<T>& product, const Flag (&flags)[2], Gemv gemv) {
  const Product<T> p = product.with_column_vectors();
  gemv(flags[!p.a.column_major()], p.a.stored().rows, p.a.stored().cols, p.alpha, p.a.data,
       p.a.ld(), p.b.lowest(), p.b.increment(), p.beta, p.c.lowest(), p.c.increment());
}

}  // namespace gm::harness
