#include <climits>

#include "harness/blas_call.h"
#include "harness/peers.h"

namespace gm::harness {
namespace {

constexpr Flags<int, int> kFlags{{GM_NO_TRANS, GM_TRANS, GM_CONJ_TRANS}, {GM_UPPER, GM_LOWER}};

template <class Function, class T>
Function* cblas(const char* routine) {
  static const SharedLibrary library("libopenblas.so.0", "install OpenBLAS");
  return library.function<Function>(text("cblas_", kTypeLetter<T>, routine));
}

int narrowed(int64_t size) {
  if (size > INT_MAX) fail(GM_INVALID_ARGUMENT, "OpenBLAS takes sizes below 2^31, not ", size);
  return static_cast<int>(size);
}
template <class Other>
Other narrowed(Other other) {
  return other;
}

// `Parameters` are those after the layout.
template <class T, class... Parameters>
auto in_column_major(const char* routine) {
  auto* const function = cblas<void(int, Parameters...), T>(routine);
  return [=](auto... arguments) { function(GM_COL_MAJOR, narrowed(arguments)...); };
}

}  // namespace

template <class T>
void OpenBlas<T>::run(const Product<T>& p) {
  using In = const T*;
  using S = std::conditional_t<kIsComplex<T>, const T&, T>;  // complex scalars go by address
  using R = Real<T>;
  static const auto gemm =
      in_column_major<T, int, int, int, int, int, S, In, int, In, int, S, T*, int>("gemm");
  static const auto gemv =
      in_column_major<T, int, int, int, S, In, int, In, int, S, T*, int>("gemv");
  static const auto syrk = in_column_major<T, int, int, int, int, S, In, int, S, T*, int>("syrk");
  static const auto herk = in_column_major<T, int, int, int, int, R, In, int, R, T*, int>(
      kIsComplex<T> ? "herk" : "syrk");
  for (int64_t item = 0; item < p.batch; ++item) {
    call_blas(p.items(item, 1), kFlags, gemm, gemv, syrk, herk);
  }
}

template <class T>
void OpenBlas<T>::run(const Dot<T>& p) {
  const int size = narrowed(p.a.size());
  if constexpr (kIsComplex<T>) {
    using Function = void(int, const T*, int, const T*, int, T*);
    static auto* const dotu = cblas<Function, T>("dotu_sub");
    static auto* const dotc = cblas<Function, T>("dotc_sub");
    (p.a.conjugated ? dotc : dotu)(size, p.a.data, 1, p.b.data, 1, p.c.data);
  } else {
    static auto* const dot = cblas<T(int, const T*, int, const T*, int), T>("dot");
    *p.c.data = dot(size, p.a.data, 1, p.b.data, 1);
  }
}

#define GM_INSTANTIATE(T) template struct OpenBlas<T>;
GM_FOR_EACH_TYPE(GM_INSTANTIATE)

}  // namespace gm::harness
