#include <climits>

#include "harness/blas_call.h"
#include "harness/peers.h"

namespace gm::harness {
namespace {

constexpr int kFlags[] = {GM_NO_TRANS, GM_TRANS};

template <class Function, class T>
Function* cblas(const char* routine) {
  static const SharedLibrary library("libopenblas.so.0", "install OpenBLAS");
  return typed_function<Function, T>(library, "cblas_", "sd", routine);
}

int narrowed(int64_t size) {
  if (size > INT_MAX) fail(GM_INVALID_ARGUMENT, "OpenBLAS takes sizes below 2^31, not ", size);
  return static_cast<int>(size);
}
template <class Other>
Other narrowed(Other other) {
  return other;
}

template <class Function>
auto in_column_major(Function* function) {
  return [=](auto... arguments) { function(GM_COL_MAJOR, narrowed(arguments)...); };
}

}  // namespace

template <class T>
void OpenBlas<T>::run(const Product<T>& p) {
  using In = const T*;
  static auto* const gemm =
      cblas<void(int, int, int, int, int, int, T, In, int, In, int, T, T*, int), T>("gemm");
  static auto* const gemv =
      cblas<void(int, int, int, int, T, In, int, In, int, T, T*, int), T>("gemv");
  for (int64_t item = 0; item < p.batch; ++item) {
    const Product<T> one = with_column_major_c(p.items(item, 1));
    if (one.is_matrix_vector()) {
      call_as_gemv(one, kFlags, in_column_major(gemv));
    } else {
      call_as_gemm(one, kFlags, in_column_major(gemm));
    }
  }
}

template <class T>
void OpenBlas<T>::run(const Dot<T>& p) {
  static auto* const dot = cblas<T(int, const T*, int, const T*, int), T>("dot");
  *p.c.data = dot(narrowed(p.a.size()), p.a.data, 1, p.b.data, 1);
}

template struct OpenBlas<float>;
template struct OpenBlas<double>;

}  // namespace gm::harness
