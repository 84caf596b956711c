/* libgpumat: matrix products on the GPU or the host, in the caller's own layout.
 *
 * There is no handle and no set-up call. Each array may lie in ordinary, pinned, managed or device
 * memory. A call whose arrays are all in device memory is queued on the thread's stream; any other
 * call returns with its result in place. A call with a bad argument writes nothing.
 */
#ifndef GPUMAT_H
#define GPUMAT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* Layouts, transposes and triangles have CBLAS's values. */
typedef enum { GM_ROW_MAJOR = 101, GM_COL_MAJOR = 102 } gm_layout;
typedef enum { GM_NO_TRANS = 111, GM_TRANS = 112, GM_CONJ_TRANS = 113 } gm_transpose;
typedef enum { GM_UPPER = 121, GM_LOWER = 122 } gm_uplo;

typedef enum {
  GM_SUCCESS = 0,
  GM_INVALID_ARGUMENT, /* a bad argument or option */
  GM_NO_BACKEND,       /* the GPU, cuBLAS or OpenBLAS is needed and missing */
  GM_OUT_OF_MEMORY,
  GM_DEVICE_ERROR,  /* CUDA or cuBLAS failed */
  GM_VERIFY_FAILED, /* the `verify` option found a wrong entry */
  GM_DECLINED       /* nothing was done; only after gm_decline_host_work(1) */
} gm_status;

/* ---- Routines ----
 *
 * The letter after gm_ names the type: s float, d double, c complex float, z complex double. A
 * complex number is a real part and then an imaginary part. Complex scalars are passed by address,
 * in host memory. */

/* C = alpha op(A) op(B) + beta C, where op(A) is m x k, op(B) is k x n and C is m x n. */
gm_status gm_sgemm(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m, int64_t n,
                   int64_t k, float alpha, const float* a, int64_t lda, const float* b, int64_t ldb,
                   float beta, float* c, int64_t ldc);
gm_status gm_dgemm(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m, int64_t n,
                   int64_t k, double alpha, const double* a, int64_t lda, const double* b,
                   int64_t ldb, double beta, double* c, int64_t ldc);
gm_status gm_cgemm(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m, int64_t n,
                   int64_t k, const void* alpha, const void* a, int64_t lda, const void* b,
                   int64_t ldb, const void* beta, void* c, int64_t ldc);
gm_status gm_zgemm(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m, int64_t n,
                   int64_t k, const void* alpha, const void* a, int64_t lda, const void* b,
                   int64_t ldb, const void* beta, void* c, int64_t ldc);

/* gemm `batch` times, on matrices that lie a stride apart. A stride_a or stride_b of 0 uses one
 * matrix for the whole batch. */
gm_status gm_sgemm_batch_strided(gm_layout layout, gm_transpose transa, gm_transpose transb,
                                 int64_t m, int64_t n, int64_t k, float alpha, const float* a,
                                 int64_t lda, int64_t stride_a, const float* b, int64_t ldb,
                                 int64_t stride_b, float beta, float* c, int64_t ldc,
                                 int64_t stride_c, int64_t batch);
gm_status gm_dgemm_batch_strided(gm_layout layout, gm_transpose transa, gm_transpose transb,
                                 int64_t m, int64_t n, int64_t k, double alpha, const double* a,
                                 int64_t lda, int64_t stride_a, const double* b, int64_t ldb,
                                 int64_t stride_b, double beta, double* c, int64_t ldc,
                                 int64_t stride_c, int64_t batch);
gm_status gm_cgemm_batch_strided(gm_layout layout, gm_transpose transa, gm_transpose transb,
                                 int64_t m, int64_t n, int64_t k, const void* alpha, const void* a,
                                 int64_t lda, int64_t stride_a, const void* b, int64_t ldb,
                                 int64_t stride_b, const void* beta, void* c, int64_t ldc,
                                 int64_t stride_c, int64_t batch);
gm_status gm_zgemm_batch_strided(gm_layout layout, gm_transpose transa, gm_transpose transb,
                                 int64_t m, int64_t n, int64_t k, const void* alpha, const void* a,
                                 int64_t lda, int64_t stride_a, const void* b, int64_t ldb,
                                 int64_t stride_b, const void* beta, void* c, int64_t ldc,
                                 int64_t stride_c, int64_t batch);

/* y = alpha op(A) x + beta y, where A is m x n. With a negative increment a vector runs backwards,
 * and its pointer is still the lowest address. */
gm_status gm_sgemv(gm_layout layout, gm_transpose trans, int64_t m, int64_t n, float alpha,
                   const float* a, int64_t lda, const float* x, int64_t incx, float beta, float* y,
                   int64_t incy);
gm_status gm_dgemv(gm_layout layout, gm_transpose trans, int64_t m, int64_t n, double alpha,
                   const double* a, int64_t lda, const double* x, int64_t incx, double beta,
                   double* y, int64_t incy);
gm_status gm_cgemv(gm_layout layout, gm_transpose trans, int64_t m, int64_t n, const void* alpha,
                   const void* a, int64_t lda, const void* x, int64_t incx, const void* beta,
                   void* y, int64_t incy);
gm_status gm_zgemv(gm_layout layout, gm_transpose trans, int64_t m, int64_t n, const void* alpha,
                   const void* a, int64_t lda, const void* x, int64_t incx, const void* beta,
                   void* y, int64_t incy);

/* The Hadamard (elementwise) product C = alpha (op(A) .* op(B)) + beta C, where C is m x n.
 * C may be exactly A or B if that operand is not transposed. */
gm_status gm_shad(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m, int64_t n,
                  float alpha, const float* a, int64_t lda, const float* b, int64_t ldb, float beta,
                  float* c, int64_t ldc);
gm_status gm_dhad(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m, int64_t n,
                  double alpha, const double* a, int64_t lda, const double* b, int64_t ldb,
                  double beta, double* c, int64_t ldc);
gm_status gm_chad(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m, int64_t n,
                  const void* alpha, const void* a, int64_t lda, const void* b, int64_t ldb,
                  const void* beta, void* c, int64_t ldc);
gm_status gm_zhad(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m, int64_t n,
                  const void* alpha, const void* a, int64_t lda, const void* b, int64_t ldb,
                  const void* beta, void* c, int64_t ldc);

/* The same, where lda or ldb may also be 0. That array then holds one column (or in row-major, one
 * row), which stands for all. So this scales each row or each column of a matrix by its own factor.
 */
gm_status gm_shad_broadcast(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m,
                            int64_t n, float alpha, const float* a, int64_t lda, const float* b,
                            int64_t ldb, float beta, float* c, int64_t ldc);
gm_status gm_dhad_broadcast(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m,
                            int64_t n, double alpha, const double* a, int64_t lda, const double* b,
                            int64_t ldb, double beta, double* c, int64_t ldc);
gm_status gm_chad_broadcast(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m,
                            int64_t n, const void* alpha, const void* a, int64_t lda, const void* b,
                            int64_t ldb, const void* beta, void* c, int64_t ldc);
gm_status gm_zhad_broadcast(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m,
                            int64_t n, const void* alpha, const void* a, int64_t lda, const void* b,
                            int64_t ldb, const void* beta, void* c, int64_t ldc);

/* *result = the sum of A(i,j) B(i,j) over two m x n matrices. `result` is an array like the
 * others: it may be in host or device memory. */
gm_status gm_sgedot(gm_layout layout, int64_t m, int64_t n, const float* a, int64_t lda,
                    const float* b, int64_t ldb, float* result);
gm_status gm_dgedot(gm_layout layout, int64_t m, int64_t n, const double* a, int64_t lda,
                    const double* b, int64_t ldb, double* result);
gm_status gm_cgedotu(gm_layout layout, int64_t m, int64_t n, const void* a, int64_t lda,
                     const void* b, int64_t ldb, void* result);
gm_status gm_zgedotu(gm_layout layout, int64_t m, int64_t n, const void* a, int64_t lda,
                     const void* b, int64_t ldb, void* result);
/* The same with A conjugated. */
gm_status gm_cgedotc(gm_layout layout, int64_t m, int64_t n, const void* a, int64_t lda,
                     const void* b, int64_t ldb, void* result);
gm_status gm_zgedotc(gm_layout layout, int64_t m, int64_t n, const void* a, int64_t lda,
                     const void* b, int64_t ldb, void* result);

/* One triangle of the symmetric C = alpha op(A) op(A)' + beta C, where op(A) is n x k. The other
 * triangle is neither read nor written. The complex routines do not take GM_CONJ_TRANS. */
gm_status gm_ssyrk(gm_layout layout, gm_uplo uplo, gm_transpose trans, int64_t n, int64_t k,
                   float alpha, const float* a, int64_t lda, float beta, float* c, int64_t ldc);
gm_status gm_dsyrk(gm_layout layout, gm_uplo uplo, gm_transpose trans, int64_t n, int64_t k,
                   double alpha, const double* a, int64_t lda, double beta, double* c, int64_t ldc);
gm_status gm_csyrk(gm_layout layout, gm_uplo uplo, gm_transpose trans, int64_t n, int64_t k,
                   const void* alpha, const void* a, int64_t lda, const void* beta, void* c,
                   int64_t ldc);
gm_status gm_zsyrk(gm_layout layout, gm_uplo uplo, gm_transpose trans, int64_t n, int64_t k,
                   const void* alpha, const void* a, int64_t lda, const void* beta, void* c,
                   int64_t ldc);

/* The same for the Hermitian C = alpha op(A) op(A)^H + beta C. They do not take GM_TRANS. The
 * imaginary parts of C's diagonal are taken as 0, and set to 0. */
gm_status gm_cherk(gm_layout layout, gm_uplo uplo, gm_transpose trans, int64_t n, int64_t k,
                   float alpha, const void* a, int64_t lda, float beta, void* c, int64_t ldc);
gm_status gm_zherk(gm_layout layout, gm_uplo uplo, gm_transpose trans, int64_t n, int64_t k,
                   double alpha, const void* a, int64_t lda, double beta, void* c, int64_t ldc);

/* ---- Streams and memory ---- */

/* This thread's cudaStream_t. NULL, the initial value, is the legacy default stream. */
void gm_set_stream(void* cuda_stream);
void* gm_get_stream(void);
/* Waits for this thread's stream. */
gm_status gm_synchronize(void);

/* Device memory, or host memory where there is no GPU. */
gm_status gm_malloc(void** pointer, size_t bytes);
gm_status gm_free(void* pointer);
/* Copies in any direction. Waits for this thread's stream, then for the copy. */
gm_status gm_copy(void* to, const void* from, size_t bytes);
/* Gives back the scratch and pinned buffers that the library keeps between calls. */
gm_status gm_release_memory(void);

/* ---- Options and reports ---- */

/* Sets "backend", "math", "kernel", "log", "verify" or "scratch" for the whole process, in place
 * of the variable GPUMAT_<NAME>. An empty or NULL value restores the default. */
gm_status gm_set_option(const char* name, const char* value);

/* For a caller with a BLAS of its own. While `decline` is not 0, this thread's routines leave to
 * the caller what the host would compute: they write nothing and return GM_DECLINED, with the
 * reason in gm_last_error(). Returns the previous setting. */
int gm_decline_host_work(int decline);

/* Why this thread's last call failed, or "". The text lasts until its next call. */
const char* gm_last_error(void);
/* Where this thread's last routine ran: "host" or "gpu", a space, and the kernel's name. */
const char* gm_last_route(void);

/* What the check of the data decided. A tensor-core scheme computes the tiles of C for which its
 * accuracy is proved, and ordinary multiply-adds compute the rest. */
typedef struct {
  int64_t tiles;   /* the tiles that were checked; 0 if the route has no such scheme */
  int64_t refused; /* those of them that the scheme left to ordinary multiply-adds */
  int moduli;      /* the most moduli that an INT8 scheme used; otherwise 0 */
} gm_certificate;
/* The GPU decides, so this waits for the thread's stream, and reports on its last routine. */
gm_status gm_last_certificate(gm_certificate* certificate);

/* One line each on the GPU, cuBLAS and OpenBLAS: what was found, or why it is missing. This loads
 * all three. The text lasts until the thread's next call. */
const char* gm_describe(void);
const char* gm_status_string(gm_status status);
const char* gm_version(void);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif

#endif /* GPUMAT_H */
