// The exported routines.
#include "api/dispatch.h"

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
