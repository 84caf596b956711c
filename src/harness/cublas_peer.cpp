#include <cublasXt.h>
#include <cublas_v2.h>

#include "harness/blas_call.h"
#include "harness/peers.h"
#include "harness/routines.h"

namespace gm::harness {
namespace {

constexpr Flags<cublasOperation_t, cublasFillMode_t> kFlags{
    {CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C}, {CUBLAS_FILL_MODE_UPPER, CUBLAS_FILL_MODE_LOWER}};

const SharedLibrary& library() {
  static const SharedLibrary cublas(text("libcublas.so.", CUBLAS_VER_MAJOR).c_str(),
                                    "add cuBLAS's folder to LD_LIBRARY_PATH");
  return cublas;
}

#define GM_FUNCTION(name) library().function<decltype(name)>(#name)
// The function for T. The complex ones may have another name.
#define GM_TYPED_FUNCTIONS(before, real, complex)                         \
  for_type<T>(GM_FUNCTION(before##S##real), GM_FUNCTION(before##D##real), \
              GM_FUNCTION(before##C##complex), GM_FUNCTION(before##Z##complex))
#define GM_TYPED_FUNCTION(before, after) GM_TYPED_FUNCTIONS(before, after, after)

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

// An argument as cuBLAS takes it: scalars by address, and complex numbers in its own types.
template <class Parameter, class Argument>
Parameter converted(const Argument& argument) {
  if constexpr (!std::is_pointer_v<Parameter>) {
    return argument;
  } else if constexpr (std::is_pointer_v<Argument>) {
    return reinterpret_cast<Parameter>(argument);
  } else {
    return reinterpret_cast<Parameter>(&argument);
  }
}

// cuBLAS's complex types have a stricter alignment than ours.
template <class Argument>
struct Aligned {
  alignas(sizeof(cuDoubleComplex)) Argument value;
};

template <class Handle, class... Parameters>
auto with_handle(cublasStatus_t (*function)(Handle, Parameters...), Handle handle) {
  return [=](auto... arguments) {
    check(
        function(handle, converted<Parameters>(Aligned<decltype(arguments)>{arguments}.value)...));
  };
}

}  // namespace

template <class T>
void Cublas<T>::run(const Product<T>& p) {
  static const auto gemm = with_handle(GM_TYPED_FUNCTION(cublas, gemm_v2_64), default_handle());
  static const auto gemv = with_handle(GM_TYPED_FUNCTION(cublas, gemv_v2_64), default_handle());
  static const auto syrk = with_handle(GM_TYPED_FUNCTION(cublas, syrk_v2_64), default_handle());
  static const auto herk =
      with_handle(GM_TYPED_FUNCTIONS(cublas, syrk_v2_64, herk_v2_64), default_handle());
  static const auto batched =
      with_handle(GM_TYPED_FUNCTION(cublas, gemmStridedBatched_64), default_handle());
  if (p.batch == 1) return call_blas(p, kFlags, gemm, gemv, syrk, herk);
  const Product<T> q = in_gemm_form(p);
  const BlasMatrix a(q.a);
  const BlasMatrix b(q.b);
  batched(kFlags.of(a), kFlags.of(b), q.m(), q.n(), q.k(), q.alpha, a.data, a.ld, q.a.batch_step,
          b.data, b.ld, q.b.batch_step, q.beta, q.c.data, q.c.ld(), q.c.batch_step, q.batch);
}

// A diagonal matrix times one column.
template <class T>
void Cublas<T>::run(const Hadamard<T>& p) {
  static const auto dgmm = with_handle(GM_TYPED_FUNCTION(cublas, dgmm_64), default_handle());
  const int64_t size = p.c.size();
  dgmm(CUBLAS_SIDE_LEFT, size, 1, p.a.data, size, p.b.data, 1, p.c.data, size);
}

template <class T>
void Cublas<T>::run(const Dot<T>& p) {
  static auto* const dotu = GM_TYPED_FUNCTIONS(cublas, dot_v2_64, dotu_v2_64);
  static auto* const dotc = GM_TYPED_FUNCTIONS(cublas, dot_v2_64, dotc_v2_64);
  static cublasHandle_t handle = new_handle(CUBLAS_POINTER_MODE_DEVICE);
  with_handle(p.a.conjugated ? dotc : dotu, handle)(p.a.size(), p.a.data, 1, p.b.data, 1, p.c.data);
}

template <class T>
void Cublas<T>::run_xt(const Product<T>& p) {
  static auto* const gemm = GM_TYPED_FUNCTION(cublasXt, gemm);
  for (int64_t item = 0; item < p.batch; ++item) {
    call_as_gemm(p.items(item, 1), kFlags, with_handle(gemm, xt_handle()));
  }
}

#define GM_INSTANTIATE(T) template struct Cublas<T>;
GM_FOR_EACH_TYPE(GM_INSTANTIATE)

}  // namespace gm::harness
