// The library's routines under one name for all types, with typed arrays and scalars by value.
#pragma once
#include <tuple>

#include "gpumat.h"
#include "harness/type.h"

namespace gm::harness {

// The one for T, of four in the order s, d, c, z.
template <class T, class... Functions>
constexpr auto for_type(Functions*... functions) {
  return std::get<static_cast<size_t>(kTypeOf<T>)>(std::tuple(functions...));
}

// A scalar as CBLAS and the library take it.
template <class T>
auto passed(const T& scalar) {
  if constexpr (kIsComplex<T>) {
    return &scalar;
  } else {
    return scalar;
  }
}

template <class T>
gm_status gemm(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m, int64_t n,
               int64_t k, T alpha, const T* a, int64_t lda, const T* b, int64_t ldb, T beta, T* c,
               int64_t ldc) {
  return for_type<T>(gm_sgemm, gm_dgemm, gm_cgemm, gm_zgemm)(
      layout, transa, transb, m, n, k, passed(alpha), a, lda, b, ldb, passed(beta), c, ldc);
}

template <class T>
gm_status gemm_batch(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m,
                     int64_t n, int64_t k, T alpha, const T* a, int64_t lda, int64_t stride_a,
                     const T* b, int64_t ldb, int64_t stride_b, T beta, T* c, int64_t ldc,
                     int64_t stride_c, int64_t batch) {
  return for_type<T>(gm_sgemm_batch_strided, gm_dgemm_batch_strided, gm_cgemm_batch_strided,
                     gm_zgemm_batch_strided)(layout, transa, transb, m, n, k, passed(alpha), a, lda,
                                             stride_a, b, ldb, stride_b, passed(beta), c, ldc,
                                             stride_c, batch);
}

template <class T>
gm_status gemv(gm_layout layout, gm_transpose trans, int64_t m, int64_t n, T alpha, const T* a,
               int64_t lda, const T* x, int64_t incx, T beta, T* y, int64_t incy) {
  return for_type<T>(gm_sgemv, gm_dgemv, gm_cgemv, gm_zgemv)(layout, trans, m, n, passed(alpha), a,
                                                             lda, x, incx, passed(beta), y, incy);
}

template <class T>
gm_status had(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m, int64_t n,
              T alpha, const T* a, int64_t lda, const T* b, int64_t ldb, T beta, T* c,
              int64_t ldc) {
  return for_type<T>(gm_shad, gm_dhad, gm_chad, gm_zhad)(
      layout, transa, transb, m, n, passed(alpha), a, lda, b, ldb, passed(beta), c, ldc);
}

template <class T>
gm_status had_broadcast(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m,
                        int64_t n, T alpha, const T* a, int64_t lda, const T* b, int64_t ldb,
                        T beta, T* c, int64_t ldc) {
  return for_type<T>(gm_shad_broadcast, gm_dhad_broadcast, gm_chad_broadcast, gm_zhad_broadcast)(
      layout, transa, transb, m, n, passed(alpha), a, lda, b, ldb, passed(beta), c, ldc);
}

template <class T>
constexpr auto gedot = for_type<T>(gm_sgedot, gm_dgedot, gm_cgedotu, gm_zgedotu);
template <class T>
constexpr auto gedotc = for_type<T>(gm_sgedot, gm_dgedot, gm_cgedotc, gm_zgedotc);

template <class T>
gm_status syrk(gm_layout layout, gm_uplo uplo, gm_transpose trans, int64_t n, int64_t k, T alpha,
               const T* a, int64_t lda, T beta, T* c, int64_t ldc) {
  return for_type<T>(gm_ssyrk, gm_dsyrk, gm_csyrk, gm_zsyrk)(
      layout, uplo, trans, n, k, passed(alpha), a, lda, passed(beta), c, ldc);
}
// A real Hermitian matrix is a symmetric one.
template <class T>
constexpr auto herk = for_type<T>(gm_ssyrk, gm_dsyrk, gm_cherk, gm_zherk);

}  // namespace gm::harness
