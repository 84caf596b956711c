// The exported routines.
#include "api/dispatch.h"

namespace {

// The complex routines take void pointers.
template <class R>
struct Untyped {
  using T = gm::Complex<R>;
  static T scalar(const char* name, const void* address) {
    return gm::checked_scalar<T>(name, address);
  }
  static const T* array(const void* data) { return static_cast<const T*>(data); }
  static T* array(void* data) { return static_cast<T*>(data); }
};
using C = Untyped<float>;
using Z = Untyped<double>;

}  // namespace

using gm::submit;

gm_status gm_sgemm(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m, int64_t n,
                   int64_t k, float alpha, const float* a, int64_t lda, const float* b, int64_t ldb,
                   float beta, float* c, int64_t ldc) {
  return submit(__func__, [&] {
    return gm::normalise_gemm(layout, transa, transb, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c,
                              ldc, 0, 1);
  });
}

gm_status gm_dgemm(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m, int64_t n,
                   int64_t k, double alpha, const double* a, int64_t lda, const double* b,
                   int64_t ldb, double beta, double* c, int64_t ldc) {
  return submit(__func__, [&] {
    return gm::normalise_gemm(layout, transa, transb, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c,
                              ldc, 0, 1);
  });
}

gm_status gm_cgemm(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m, int64_t n,
                   int64_t k, const void* alpha, const void* a, int64_t lda, const void* b,
                   int64_t ldb, const void* beta, void* c, int64_t ldc) {
  return submit(__func__, [&] {
    return gm::normalise_gemm(layout, transa, transb, m, n, k, C::scalar("alpha", alpha),
                              C::array(a), lda, 0, C::array(b), ldb, 0, C::scalar("beta", beta),
                              C::array(c), ldc, 0, 1);
  });
}

gm_status gm_zgemm(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m, int64_t n,
                   int64_t k, const void* alpha, const void* a, int64_t lda, const void* b,
                   int64_t ldb, const void* beta, void* c, int64_t ldc) {
  return submit(__func__, [&] {
    return gm::normalise_gemm(layout, transa, transb, m, n, k, Z::scalar("alpha", alpha),
                              Z::array(a), lda, 0, Z::array(b), ldb, 0, Z::scalar("beta", beta),
                              Z::array(c), ldc, 0, 1);
  });
}

gm_status gm_sgemm_batch_strided(gm_layout layout, gm_transpose transa, gm_transpose transb,
                                 int64_t m, int64_t n, int64_t k, float alpha, const float* a,
                                 int64_t lda, int64_t stride_a, const float* b, int64_t ldb,
                                 int64_t stride_b, float beta, float* c, int64_t ldc,
                                 int64_t stride_c, int64_t batch) {
  return submit(__func__, [&] {
    return gm::normalise_gemm(layout, transa, transb, m, n, k, alpha, a, lda, stride_a, b, ldb,
                              stride_b, beta, c, ldc, stride_c, batch);
  });
}

gm_status gm_dgemm_batch_strided(gm_layout layout, gm_transpose transa, gm_transpose transb,
                                 int64_t m, int64_t n, int64_t k, double alpha, const double* a,
                                 int64_t lda, int64_t stride_a, const double* b, int64_t ldb,
                                 int64_t stride_b, double beta, double* c, int64_t ldc,
                                 int64_t stride_c, int64_t batch) {
  return submit(__func__, [&] {
    return gm::normalise_gemm(layout, transa, transb, m, n, k, alpha, a, lda, stride_a, b, ldb,
                              stride_b, beta, c, ldc, stride_c, batch);
  });
}

gm_status gm_cgemm_batch_strided(gm_layout layout, gm_transpose transa, gm_transpose transb,
                                 int64_t m, int64_t n, int64_t k, const void* alpha, const void* a,
                                 int64_t lda, int64_t stride_a, const void* b, int64_t ldb,
                                 int64_t stride_b, const void* beta, void* c, int64_t ldc,
                                 int64_t stride_c, int64_t batch) {
  return submit(__func__, [&] {
    return gm::normalise_gemm(layout, transa, transb, m, n, k, C::scalar("alpha", alpha),
                              C::array(a), lda, stride_a, C::array(b), ldb, stride_b,
                              C::scalar("beta", beta), C::array(c), ldc, stride_c, batch);
  });
}

gm_status gm_zgemm_batch_strided(gm_layout layout, gm_transpose transa, gm_transpose transb,
                                 int64_t m, int64_t n, int64_t k, const void* alpha, const void* a,
                                 int64_t lda, int64_t stride_a, const void* b, int64_t ldb,
                                 int64_t stride_b, const void* beta, void* c, int64_t ldc,
                                 int64_t stride_c, int64_t batch) {
  return submit(__func__, [&] {
    return gm::normalise_gemm(layout, transa, transb, m, n, k, Z::scalar("alpha", alpha),
                              Z::array(a), lda, stride_a, Z::array(b), ldb, stride_b,
                              Z::scalar("beta", beta), Z::array(c), ldc, stride_c, batch);
  });
}

gm_status gm_sgemv(gm_layout layout, gm_transpose trans, int64_t m, int64_t n, float alpha,
                   const float* a, int64_t lda, const float* x, int64_t incx, float beta, float* y,
                   int64_t incy) {
  return submit(__func__, [&] {
    return gm::normalise_gemv(layout, trans, m, n, alpha, a, lda, x, incx, beta, y, incy);
  });
}

gm_status gm_dgemv(gm_layout layout, gm_transpose trans, int64_t m, int64_t n, double alpha,
                   const double* a, int64_t lda, const double* x, int64_t incx, double beta,
                   double* y, int64_t incy) {
  return submit(__func__, [&] {
    return gm::normalise_gemv(layout, trans, m, n, alpha, a, lda, x, incx, beta, y, incy);
  });
}

gm_status gm_cgemv(gm_layout layout, gm_transpose trans, int64_t m, int64_t n, const void* alpha,
                   const void* a, int64_t lda, const void* x, int64_t incx, const void* beta,
                   void* y, int64_t incy) {
  return submit(__func__, [&] {
    return gm::normalise_gemv(layout, trans, m, n, C::scalar("alpha", alpha), C::array(a), lda,
                              C::array(x), incx, C::scalar("beta", beta), C::array(y), incy);
  });
}

gm_status gm_zgemv(gm_layout layout, gm_transpose trans, int64_t m, int64_t n, const void* alpha,
                   const void* a, int64_t lda, const void* x, int64_t incx, const void* beta,
                   void* y, int64_t incy) {
  return submit(__func__, [&] {
    return gm::normalise_gemv(layout, trans, m, n, Z::scalar("alpha", alpha), Z::array(a), lda,
                              Z::array(x), incx, Z::scalar("beta", beta), Z::array(y), incy);
  });
}

gm_status gm_shad(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m, int64_t n,
                  float alpha, const float* a, int64_t lda, const float* b, int64_t ldb, float beta,
                  float* c, int64_t ldc) {
  return submit(__func__, [&] {
    return gm::normalise_had(layout, transa, transb, m, n, alpha, a, lda, b, ldb, beta, c, ldc);
  });
}

gm_status gm_dhad(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m, int64_t n,
                  double alpha, const double* a, int64_t lda, const double* b, int64_t ldb,
                  double beta, double* c, int64_t ldc) {
  return submit(__func__, [&] {
    return gm::normalise_had(layout, transa, transb, m, n, alpha, a, lda, b, ldb, beta, c, ldc);
  });
}

gm_status gm_chad(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m, int64_t n,
                  const void* alpha, const void* a, int64_t lda, const void* b, int64_t ldb,
                  const void* beta, void* c, int64_t ldc) {
  return submit(__func__, [&] {
    return gm::normalise_had(layout, transa, transb, m, n, C::scalar("alpha", alpha), C::array(a),
                             lda, C::array(b), ldb, C::scalar("beta", beta), C::array(c), ldc);
  });
}

gm_status gm_zhad(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m, int64_t n,
                  const void* alpha, const void* a, int64_t lda, const void* b, int64_t ldb,
                  const void* beta, void* c, int64_t ldc) {
  return submit(__func__, [&] {
    return gm::normalise_had(layout, transa, transb, m, n, Z::scalar("alpha", alpha), Z::array(a),
                             lda, Z::array(b), ldb, Z::scalar("beta", beta), Z::array(c), ldc);
  });
}

gm_status gm_shad_broadcast(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m,
                            int64_t n, float alpha, const float* a, int64_t lda, const float* b,
                            int64_t ldb, float beta, float* c, int64_t ldc) {
  return submit(__func__, [&] {
    return gm::normalise_had(layout, transa, transb, m, n, alpha, a, lda, b, ldb, beta, c, ldc,
                             true);
  });
}

gm_status gm_dhad_broadcast(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m,
                            int64_t n, double alpha, const double* a, int64_t lda, const double* b,
                            int64_t ldb, double beta, double* c, int64_t ldc) {
  return submit(__func__, [&] {
    return gm::normalise_had(layout, transa, transb, m, n, alpha, a, lda, b, ldb, beta, c, ldc,
                             true);
  });
}

gm_status gm_chad_broadcast(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m,
                            int64_t n, const void* alpha, const void* a, int64_t lda, const void* b,
                            int64_t ldb, const void* beta, void* c, int64_t ldc) {
  return submit(__func__, [&] {
    return gm::normalise_had(layout, transa, transb, m, n, C::scalar("alpha", alpha), C::array(a),
                             lda, C::array(b), ldb, C::scalar("beta", beta), C::array(c), ldc,
                             true);
  });
}

gm_status gm_zhad_broadcast(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m,
                            int64_t n, const void* alpha, const void* a, int64_t lda, const void* b,
                            int64_t ldb, const void* beta, void* c, int64_t ldc) {
  return submit(__func__, [&] {
    return gm::normalise_had(layout, transa, transb, m, n, Z::scalar("alpha", alpha), Z::array(a),
                             lda, Z::array(b), ldb, Z::scalar("beta", beta), Z::array(c), ldc,
                             true);
  });
}

gm_status gm_sgedot(gm_layout layout, int64_t m, int64_t n, const float* a, int64_t lda,
                    const float* b, int64_t ldb, float* result) {
  return submit(__func__,
                [&] { return gm::normalise_gedot(layout, m, n, a, lda, b, ldb, result); });
}

gm_status gm_dgedot(gm_layout layout, int64_t m, int64_t n, const double* a, int64_t lda,
                    const double* b, int64_t ldb, double* result) {
  return submit(__func__,
                [&] { return gm::normalise_gedot(layout, m, n, a, lda, b, ldb, result); });
}

gm_status gm_cgedotu(gm_layout layout, int64_t m, int64_t n, const void* a, int64_t lda,
                     const void* b, int64_t ldb, void* result) {
  return submit(__func__, [&] {
    return gm::normalise_gedot(layout, m, n, C::array(a), lda, C::array(b), ldb, C::array(result));
  });
}

gm_status gm_zgedotu(gm_layout layout, int64_t m, int64_t n, const void* a, int64_t lda,
                     const void* b, int64_t ldb, void* result) {
  return submit(__func__, [&] {
    return gm::normalise_gedot(layout, m, n, Z::array(a), lda, Z::array(b), ldb, Z::array(result));
  });
}

gm_status gm_cgedotc(gm_layout layout, int64_t m, int64_t n, const void* a, int64_t lda,
                     const void* b, int64_t ldb, void* result) {
  return submit(__func__, [&] {
    return gm::normalise_gedot(layout, m, n, C::array(a), lda, C::array(b), ldb, C::array(result),
                               true);
  });
}

gm_status gm_zgedotc(gm_layout layout, int64_t m, int64_t n, const void* a, int64_t lda,
                     const void* b, int64_t ldb, void* result) {
  return submit(__func__, [&] {
    return gm::normalise_gedot(layout, m, n, Z::array(a), lda, Z::array(b), ldb, Z::array(result),
                               true);
  });
}

gm_status gm_ssyrk(gm_layout layout, gm_uplo uplo, gm_transpose trans, int64_t n, int64_t k,
                   float alpha, const float* a, int64_t lda, float beta, float* c, int64_t ldc) {
  return submit(__func__, [&] {
    return gm::normalise_rank_update(false, layout, uplo, trans, n, k, alpha, a, lda, beta, c, ldc);
  });
}

gm_status gm_dsyrk(gm_layout layout, gm_uplo uplo, gm_transpose trans, int64_t n, int64_t k,
                   double alpha, const double* a, int64_t lda, double beta, double* c,
                   int64_t ldc) {
  return submit(__func__, [&] {
    return gm::normalise_rank_update(false, layout, uplo, trans, n, k, alpha, a, lda, beta, c, ldc);
  });
}

gm_status gm_csyrk(gm_layout layout, gm_uplo uplo, gm_transpose trans, int64_t n, int64_t k,
                   const void* alpha, const void* a, int64_t lda, const void* beta, void* c,
                   int64_t ldc) {
  return submit(__func__, [&] {
    return gm::normalise_rank_update(false, layout, uplo, trans, n, k, C::scalar("alpha", alpha),
                                     C::array(a), lda, C::scalar("beta", beta), C::array(c), ldc);
  });
}

gm_status gm_zsyrk(gm_layout layout, gm_uplo uplo, gm_transpose trans, int64_t n, int64_t k,
                   const void* alpha, const void* a, int64_t lda, const void* beta, void* c,
                   int64_t ldc) {
  return submit(__func__, [&] {
    return gm::normalise_rank_update(false, layout, uplo, trans, n, k, Z::scalar("alpha", alpha),
                                     Z::array(a), lda, Z::scalar("beta", beta), Z::array(c), ldc);
  });
}

gm_status gm_cherk(gm_layout layout, gm_uplo uplo, gm_transpose trans, int64_t n, int64_t k,
                   float alpha, const void* a, int64_t lda, float beta, void* c, int64_t ldc) {
  return submit(__func__, [&] {
    return gm::normalise_rank_update(true, layout, uplo, trans, n, k, C::T(alpha), C::array(a), lda,
                                     C::T(beta), C::array(c), ldc);
  });
}

gm_status gm_zherk(gm_layout layout, gm_uplo uplo, gm_transpose trans, int64_t n, int64_t k,
                   double alpha, const void* a, int64_t lda, double beta, void* c, int64_t ldc) {
  return submit(__func__, [&] {
    return gm::normalise_rank_update(true, layout, uplo, trans, n, k, Z::T(alpha), Z::array(a), lda,
                                     Z::T(beta), Z::array(c), ldc);
  });
}
