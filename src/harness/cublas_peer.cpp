#include <cublasXt.h>
#include <cublas_v2.h>

#include <type_traits>

#include "harness/blas_call.h"
#include "harness/peers.h"

namespace gm::harness {
namespace {

constexpr cublasOperation_t kFlags[] = {CUBLAS_OP_N, CUBLAS_OP_T};

const SharedLibrary& library() {
  static const SharedLibrary cublas(text("libcublas.so.", CUBLAS_VER_MAJOR).c_str(),
                                    "add cuBLAS's folder to LD_LIBRARY_PATH");
  return cublas;
}

#define GM_FUNCTION(name) library().function<decltype(name)>(#name)
#define GM_TYPED_FUNCTION(before, after)                                                  \
  typed_function<std::conditional_t<std::is_same_v<T, float>, decltype(before##S##after), \
                                    decltype(before##D##after)>,                          \
                 T>(library(), #before, "SD", #after)

void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(GM_DEVICE_ERROR, "cuBLAS failed: ", GM_FUNCTION(cublasGetStatusString)(status));
}

cublasHandle_t new_handle(cublasPointerMode_t mode) {
  cublasHandle_t handle = nullptr;
  check(GM_FUNCTION(cublasCreate_v2)(&handle));
  check(GM_FUNCTION(cublasSetPointerMode_v2)(handle, mode));
  return handle;
}

cublasHandle_t default_handle() {
  static cublasHandle_t handle = new_handle(CUBLAS_POINTER_MODE_HOST);
  return handle;
}

cublasXtHandle_t xt_handle() {
  static cublasXtHandle_t handle = [] {
    cublasXtHandle_t made = nullptr;
    int first_gpu = 0;
    check(GM_FUNCTION(cublasXtCreate)(&made));
    check(GM_FUNCTION(cublasXtDeviceSelect)(made, 1, &first_gpu));
    constexpr int kTile = 4096;  // its fastest on large products
    check(GM_FUNCTION(cublasXtSetBlockDim)(made, kTile));
    return made;
  }();
  return handle;
}

// cuBLAS takes alpha and beta by address.
template <class Argument>
auto passed(const Argument& argument) {
  if constexpr (std::is_floating_point_v<Argument>) {
    return &argument;
  } else {
    return argument;
  }
}

template <class Function, class Handle>
auto with_handle(Function* function, Handle handle) {
  return [=](auto... arguments) { check(function(handle, passed(arguments)...)); };
}

}  // namespace

template <class T>
void Cublas<T>::run(const Product<T>& p) {
  static auto* const gemm = GM_TYPED_FUNCTION(cublas, gemm_v2_64);
  static auto* const gemv = GM_TYPED_FUNCTION(cublas, gemv_v2_64);
  static auto* const batched = GM_TYPED_FUNCTION(cublas, gemmStridedBatched_64);
  const Product<T> q = with_column_major_c(p);
  if (q.batch > 1) {
    with_handle(batched, default_handle())(kFlags[!q.a.column_major()], kFlags[!q.b.column_major()],
                                           q.m(), q.n(), q.k(), q.alpha, q.a.data, q.a.ld(),
                                           q.a.batch_step, q.b.data, q.b.ld(), q.b.batch_step,
                                           q.beta, q.c.data, q.c.ld(), q.c.batch_step, q.batch);
  } else if (q.is_matrix_vector()) {
    call_as_gemv(q, kFlags, with_handle(gemv, default_handle()));
  } else {
    call_as_gemm(q, kFlags, with_handle(gemm, default_handle()));
  }
}

// A diagonal matrix times one column.
template <class T>
void Cublas<T>::run(const Hadamard<T>& p) {
  static auto* const dgmm = GM_TYPED_FUNCTION(cublas, dgmm_64);
  const int64_t size = p.c.size();
  check(dgmm(default_handle(), CUBLAS_SIDE_LEFT, size, 1, p.a.data, size, p.b.data, 1, p.c.data,
             size));
}

template <class T>
void Cublas<T>::run(const Dot<T>& p) {
  static auto* const dot = GM_TYPED_FUNCTION(cublas, dot_v2_64);
  static cublasHandle_t handle = new_handle(CUBLAS_POINTER_MODE_DEVICE);
  check(dot(handle, p.a.size(), p.a.data, 1, p.b.data, 1, p.c.data));
}

template <class T>
void Cublas<T>::run_xt(const Product<T>& p) {
  static auto* const gemm = GM_TYPED_FUNCTION(cublasXt, gemm);
  for (int64_t item = 0; item < p.batch; ++item) {
    call_as_gemm(with_column_major_c(p.items(item, 1)), kFlags, with_handle(gemm, xt_handle()));
  }
}

template struct Cublas<float>;
template struct Cublas<double>;

}  // namespace gm::harness
