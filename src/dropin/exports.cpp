// The exported BLAS names: gemm, syrk and herk, in each type and under each naming scheme.
#include "dropin/conventions.h"

using namespace gm::dropin;

#define GM_EXPORT extern "C" [[gnu::visibility("default")]] void
#define GM_HANDLE(symbol, routine, ...)        \
  static Entry entry(#symbol, "gm_" #routine); \
  entry.handle(__builtin_return_address(0), __VA_ARGS__)

#define GM_FORTRAN_GEMM(symbol, routine, Int, Scalar)                                              \
  GM_EXPORT symbol(const char* transa, const char* transb, const Int* m, const Int* n,             \
                   const Int* k, const void* alpha, const void* a, const Int* lda, const void* b,  \
                   const Int* ldb, const void* beta, void* c, const Int* ldc) {                    \
    GM_HANDLE(symbol, routine, false,                                                              \
              Gemm<Scalar>{GM_COL_MAJOR, transpose_of(transa), transpose_of(transb), *m, *n, *k,   \
                           scalar_at<Scalar>(alpha), a, *lda, b, *ldb, scalar_at<Scalar>(beta), c, \
                           *ldc},                                                                  \
              to_fortran(transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc));           \
  }

#define GM_CBLAS_GEMM(symbol, routine, Int, Scalar)                                               \
  GM_EXPORT symbol(int layout, int transa, int transb, Slot m, Slot n, Slot k, Scalar alpha,      \
                   const void* a, Slot lda, const void* b, Slot ldb, Scalar beta, void* c,        \
                   Slot ldc) {                                                                    \
    GM_HANDLE(symbol, routine, true,                                                              \
              Gemm<Scalar>{layout, transa, transb, Int(m), Int(n), Int(k), alpha, a, Int(lda), b, \
                           Int(ldb), beta, c, Int(ldc)},                                          \
              to_cblas(layout, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc));    \
  }

#define GM_FORTRAN_RANK_K(symbol, routine, Int, Scalar)                                           \
  GM_EXPORT symbol(const char* uplo, const char* trans, const Int* n, const Int* k,               \
                   const void* alpha, const void* a, const Int* lda, const void* beta, void* c,   \
                   const Int* ldc) {                                                              \
    GM_HANDLE(symbol, routine, false,                                                             \
              RankK<Scalar>{GM_COL_MAJOR, uplo_of(uplo), transpose_of(trans), *n, *k,             \
                            scalar_at<Scalar>(alpha), a, *lda, scalar_at<Scalar>(beta), c, *ldc}, \
              to_fortran(uplo, trans, n, k, alpha, a, lda, beta, c, ldc));                        \
  }

#define GM_CBLAS_RANK_K(symbol, routine, Int, Scalar)                                              \
  GM_EXPORT symbol(int layout, int uplo, int trans, Slot n, Slot k, Scalar alpha, const void* a,   \
                   Slot lda, Scalar beta, void* c, Slot ldc) {                                     \
    GM_HANDLE(                                                                                     \
        symbol, routine, true,                                                                     \
        RankK<Scalar>{layout, uplo, trans, Int(n), Int(k), alpha, a, Int(lda), beta, c, Int(ldc)}, \
        to_cblas(layout, uplo, trans, n, k, alpha, a, lda, beta, c, ldc));                         \
  }

// For dgemm these are dgemm_, dgemm_64_, scipy_dgemm_, scipy_dgemm_64_, cblas_dgemm,
// cblas_dgemm64_, scipy_cblas_dgemm and scipy_cblas_dgemm64_.
#define GM_ALL_NAMES(KIND, routine, Scalar)                                                   \
  GM_FORTRAN_##KIND(routine##_, routine, int32_t, Scalar)                                     \
      GM_FORTRAN_##KIND(routine##_64_, routine, int64_t, Scalar)                              \
          GM_FORTRAN_##KIND(scipy_##routine##_, routine, int32_t, Scalar)                     \
              GM_FORTRAN_##KIND(scipy_##routine##_64_, routine, int64_t, Scalar)              \
                  GM_CBLAS_##KIND(cblas_##routine, routine, int32_t, Scalar) GM_CBLAS_##KIND( \
                      cblas_##routine##64_, routine, int64_t, Scalar)                         \
                      GM_CBLAS_##KIND(scipy_cblas_##routine, routine, int32_t, Scalar)        \
                          GM_CBLAS_##KIND(scipy_cblas_##routine##64_, routine, int64_t, Scalar)

GM_ALL_NAMES(GEMM, sgemm, float);
GM_ALL_NAMES(GEMM, dgemm, double);
GM_ALL_NAMES(GEMM, cgemm, const void*);
GM_ALL_NAMES(GEMM, zgemm, const void*);
GM_ALL_NAMES(RANK_K, ssyrk, float);
GM_ALL_NAMES(RANK_K, dsyrk, double);
GM_ALL_NAMES(RANK_K, csyrk, const void*);
GM_ALL_NAMES(RANK_K, zsyrk, const void*);
GM_ALL_NAMES(RANK_K, cherk, float);
GM_ALL_NAMES(RANK_K, zherk, double);
