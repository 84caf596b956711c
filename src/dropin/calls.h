// The arguments of an intercepted call, in libgpumat's terms. Scalar is float or double, or for
// complex numbers a pointer, as in CBLAS.
#pragma once
#include <algorithm>
#include <cstdint>

#include "gpumat.h"

namespace gm::dropin {

// Enums are kept as ints, because a caller may pass any value.
template <class Scalar>
struct Gemm {
  int layout, transa, transb;
  int64_t m, n, k;
  Scalar alpha;
  const void* a;
  int64_t lda;
  const void* b;
  int64_t ldb;
  Scalar beta;
  void* c;
  int64_t ldc;

  double terms() const { return static_cast<double>(m) * static_cast<double>(n) * k; }

  gm_status submit(void* function) const {
    using Function = gm_status(int, int, int, int64_t, int64_t, int64_t, Scalar, const void*,
                               int64_t, const void*, int64_t, Scalar, void*, int64_t);
    return reinterpret_cast<Function*>(function)(layout, transa, transb, m, n, k, alpha, a, lda, b,
                                                 ldb, beta, c, ldc);
  }
};

// syrk and herk.
template <class Scalar>
struct RankK {
  int layout, uplo, trans;
  int64_t n, k;
  Scalar alpha;
  const void* a;
  int64_t lda;
  Scalar beta;
  void* c;
  int64_t ldc;

  double terms() const { return static_cast<double>(n) * (static_cast<double>(n) + 1) / 2 * k; }

  gm_status submit(void* function) const {
    using Function = gm_status(int, int, int, int64_t, int64_t, Scalar, const void*, int64_t,
                               Scalar, void*, int64_t);
    return reinterpret_cast<Function*>(function)(layout, uplo, trans, n, k, alpha, a, lda, beta, c,
                                                 ldc);
  }
};

}  // namespace gm::dropin
