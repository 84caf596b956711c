#include "host/openblas.h"

#include <climits>
#include <cstdlib>

#include "core/blas_form.h"
#include "core/lasting.h"
#include "host/host.h"
#include "host/openblas_dot.h"
#include "host/openblas_gemm.h"
#include "host/openblas_gemv.h"

namespace gm::host {
namespace {

template <class T>
struct Routines {
  template <class Factor>
  using RankUpdateFunction = void(int layout, int uplo, int trans, int n, int k, Factor alpha,
                                  const T* a, int lda, Factor beta, T* c, int ldc);

  OpenBlasGemm<T> gemm;
  OpenBlasGemv<T> gemv;
  OpenBlasDot<T> dot;
  RankUpdateFunction<Scalar<T>>* syrk = find_cblas<T, RankUpdateFunction<Scalar<T>>>("syrk");
  RankUpdateFunction<Real<T>>* herk =
      find_cblas<T, RankUpdateFunction<Real<T>>>(kIsComplex<T> ? "herk" : "syrk");
};

// OpenBLAS takes 32-bit sizes and steps, and finds the far end of a vector in 32 bits too.
template <class T>
bool too_many_rows(const View<T>& view) {
  const int64_t reach = view.cols == 1 ? view.rows - 1 : 1;
  return view.rows > INT_MAX / 2 || (view.rows > 1 && std::abs(view.row_step) * reach > INT_MAX);
}
template <class T>
bool too_many_cols(const View<T>& view) {
  return too_many_rows(view.transposed());
}

template <class T>
const Routines<T>& routines() {
  return lasting<Routines<T>>();
}

// gemv takes three to five times as long over one entry.
template <class T>
bool multiply_as_dot(const Product<T>& p) {
  const int incx = narrow(p.a.increment());
  const int incy = narrow(p.b.increment());
  if (p.a.conjugated || p.b.conjugated || incx < 0 || incy < 0) return false;
  p.update(*p.c.data, routines<T>().dot(false, p.k(), p.a.data, p.b.data, incx, incy));
  return true;
}

template <class T>
void multiply_rectangle(const Product<T>& p) {
  if (p.c.size() == 1 && multiply_as_dot(p)) return;
  if (const std::optional<Gemv<T>> v = as_gemv(p)) return routines<T>().gemv(*v, p);
  routines<T>().gemm(p);
}

template <class T>
void multiply_square(const Product<T>& p) {
  const BlasMatrix a = rank_update_factor(p);
  const auto call = [&](auto* routine, auto alpha, auto beta) {
    routine(GM_COL_MAJOR, p.c.region.is_lower() ? GM_LOWER : GM_UPPER, flag(a.op), narrow(p.n()),
            narrow(p.k()), alpha, a.data, narrow(a.ld), beta, p.c.data, narrow(p.c.ld()));
  };
  if (p.c.region.real_diagonal) {
    call(routines<T>().herk, real_part(p.alpha), real_part(p.beta));
  } else {
    call(routines<T>().syrk, p.alpha, p.beta);
  }
}

template <class T>
[[gnu::noinline]] void multiply_pieces(const Product<T>& p) {
  for (int64_t item = 0; item < p.batch; ++item) {
    for_each_piece(p.items(item, 1), multiply_rectangle<T>, multiply_square<T>);
  }
}

// False, with nothing done, if 32 bits hold all its sizes and steps.
template <class T>
[[gnu::noinline]] bool multiply_in_halves(const Product<T>& p) {
  const int64_t m = p.m();
  const int64_t n = p.n();
  const int64_t k = p.k();
  if (too_many_rows(p.a) || too_many_rows(p.c)) {
    openblas_multiply(p.block(0, 0, 0, m / 2, n, k));
    openblas_multiply(p.block(m / 2, 0, 0, m - m / 2, n, k));
  } else if (too_many_cols(p.b) || too_many_cols(p.c)) {
    openblas_multiply(p.block(0, 0, 0, m, n / 2, k));
    openblas_multiply(p.block(0, n / 2, 0, m, n - n / 2, k));
  } else if (too_many_cols(p.a) || too_many_rows(p.b)) {
    openblas_multiply(p.block(0, 0, 0, m, n, k / 2));
    openblas_multiply(p.block(0, 0, k / 2, m, n, k - k / 2));
  } else {
    return false;
  }
  return true;
}

// False, with nothing done, if OpenBLAS must be avoided.
template <class T>
bool multiply_if_safe(const Product<T>& p, bool may_use_threads) {
  if (forked_while_loading.load(std::memory_order_relaxed)) return false;
  routines<T>();
  const Admission admission;
  if (!Admission::allows(may_use_threads)) return false;
  if (p.batch == 1 && p.c.region.is_whole()) {
    multiply_rectangle(p);  // cutting and copying it would take as long as a small product
  } else {
    multiply_pieces(p);
  }
  return true;
}

}  // namespace

template <class T>
[[gnu::flatten]] void openblas_multiply(const Product<T>& p) {
  // One quick test passes nearly every call, small ones above all.
  const auto steps = [](const auto& view) { return view.row_step | view.col_step; };
  const uint64_t all = p.m() | p.n() | p.k() | steps(p.a) | steps(p.b) | steps(p.c);
  const bool modest = all < 1 << 15;
  if (!modest && multiply_in_halves(p)) return;
  if (!multiply_if_safe(p, !modest || p.m() * p.n() * p.k() >= Admission::kFewestThreadedTerms))
    run(Kernel::kHostLoop, p);
}

#define GM_INSTANTIATE(T) template void openblas_multiply(const Product<T>&);
GM_FOR_EACH_TYPE(GM_INSTANTIATE)

}  // namespace gm::host
