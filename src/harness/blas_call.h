// What the peers share: every BLAS lists a product's arguments in the same order.
#pragma once
#include "core/blas_form.h"
#include "core/shared_library.h"

namespace gm::harness {

// A library's values for BlasOp's first three, and for the upper and lower triangle.
template <class Op, class Uplo>
struct Flags {
  Op ops[3];
  Uplo uplos[2];

  template <class T>
  Op of(const BlasMatrix<T>& matrix) const {
    return ops[static_cast<int>(matrix.op)];
  }
};

template <class T>
Product<T> in_gemm_form(const Product<T>& p) {
  if (is_standard_gemm(p)) return p;
  if (is_standard_gemm(p.transposed())) return p.transposed();
  fail(GM_INVALID_ARGUMENT, "BLAS has no routine for this product");
}

// Calls gemm(transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc).
template <class T, class Flags, class Gemm>
void call_as_gemm(const Product<T>& product, const Flags& flags, Gemm gemm) {
  const Product<T> p = in_gemm_form(product);
  const BlasMatrix a(p.a);
  const BlasMatrix b(p.b);
  gemm(flags.of(a), flags.of(b), p.m(), p.n(), p.k(), p.alpha, a.data, a.ld, b.data, b.ld, p.beta,
       p.c.data, p.c.ld());
}

// Calls one of these, for a single product whose C is whole or a square triangle:
//   gemv(trans, m, n, alpha, a, lda, x, incx, beta, y, incy)
//   syrk or herk(uplo, trans, n, k, alpha, a, lda, beta, c, ldc)
//   gemm, as above
template <class T, class Flags, class Gemm, class MatrixVector, class Syrk, class Herk>
void call_blas(const Product<T>& product, const Flags& flags, Gemm gemm, MatrixVector gemv,
               Syrk syrk, Herk herk) {
  if (!product.c.region.is_whole()) {
    const Product<T> p = product.c.column_major() ? product : product.transposed();
    const BlasMatrix a = rank_update_factor(p);
    const auto update = [&](auto routine, auto alpha, auto beta) {
      routine(flags.uplos[p.c.region.is_lower()], flags.of(a), p.n(), p.k(), alpha, a.data, a.ld,
              beta, p.c.data, p.c.ld());
    };
    p.c.region.real_diagonal ? update(herk, real_part(p.alpha), real_part(p.beta))
                             : update(syrk, p.alpha, p.beta);
  } else if (const std::optional<Gemv<T>> v = as_standard_gemv(product)) {
    gemv(flags.of(v->a), v->a.rows, v->a.cols, product.alpha, v->a.data, v->a.ld, v->x, v->incx,
         product.beta, product.c.lowest(), product.c.increment());
  } else {
    call_as_gemm(product, flags, gemm);
  }
}

}  // namespace gm::harness
