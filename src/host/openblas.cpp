#include "host/openblas.h"

#include <semaphore.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "core/blas_form.h"
#include "core/fork.h"
#include "core/lasting.h"
#include "core/no_cancel.h"
#include "core/shared_library.h"

namespace gm::host {
namespace {

struct OpenBlas : SharedLibrary {
  OpenBlas()
      : SharedLibrary("libopenblas.so.0", "install OpenBLAS (on Debian or Ubuntu: libopenblas0)") {
    guard_fork_handlers();  // its own stops its threads, and so hangs any call that is using them
  }
};

const SharedLibrary& library() { return lasting<OpenBlas>(); }

// CBLAS takes real scalars by value, and complex ones by address.
template <class T>
using Scalar = std::conditional_t<kIsComplex<T>, const T&, T>;

template <class T>
struct Routines {
  using GemmFunction = void(int layout, int transa, int transb, int m, int n, int k,
                            Scalar<T> alpha, const T* a, int lda, const T* b, int ldb,
                            Scalar<T> beta, T* c, int ldc);
  using GemvFunction = void(int layout, int trans, int m, int n, Scalar<T> alpha, const T* a,
                            int lda, const T* x, int incx, Scalar<T> beta, T* y, int incy);
  template <class Factor>
  using RankUpdateFunction = void(int layout, int uplo, int trans, int n, int k, Factor alpha,
                                  const T* a, int lda, Factor beta, T* c, int ldc);

  template <class Function>
  static Function* find(const char* name) {
    return library().function<Function>(text("cblas_", kTypeLetter<T>, name));
  }
  GemmFunction* gemm = find<GemmFunction>("gemm");
  GemvFunction* gemv = find<GemvFunction>("gemv");
  RankUpdateFunction<Scalar<T>>* syrk = find<RankUpdateFunction<Scalar<T>>>("syrk");
  RankUpdateFunction<Real<T>>* herk =
      find<RankUpdateFunction<Real<T>>>(kIsComplex<T> ? "herk" : "syrk");
};

// OpenBLAS has a fixed table of work buffers, 50 in its smallest build, and ends the process when
// too many threads are inside it. So the others wait here.
class Admission {
 public:
  Admission() {
    if (sem_trywait(&seats()) == 0) return;
    const NoCancel no_cancel;
    while (sem_wait(&seats()) != 0) {
    }  // a signal interrupted the wait
  }
  ~Admission() { sem_post(&seats()); }
  Admission(const Admission&) = delete;
  Admission& operator=(const Admission&) = delete;

 private:
  struct Seats {
    Seats() { sem_init(&free, 0, 24); }
    sem_t free{};
  };
  static sem_t& seats() { return lasting<Seats>().free; }

  NoFork no_fork_;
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

int narrow(int64_t value) { return static_cast<int>(value); }

// OpenBLAS's CblasConjNoTrans follows the standard three.
int flag(BlasOp op) { return GM_NO_TRANS + static_cast<int>(op); }

template <class T>
const Routines<T>& routines() {
  return lasting<Routines<T>>();
}

// Inlined into the recursion below, it would be compiled as a rare case, for size.
template <class T>
[[gnu::noinline, gnu::flatten]] void multiply_rectangle(const Product<T>& p) {
  if (const std::optional<Gemv<T>> v = as_gemv(p)) {
    routines<T>().gemv(GM_COL_MAJOR, flag(v->a.op), narrow(v->a.rows), narrow(v->a.cols), p.alpha,
                       v->a.data, narrow(v->a.ld), v->x, narrow(v->incx), p.beta, p.c.lowest(),
                       narrow(p.c.increment()));
    return;
  }
  const BlasMatrix a(p.a);
  const BlasMatrix b(p.b);
  routines<T>().gemm(GM_COL_MAJOR, flag(a.op), flag(b.op), narrow(p.m()), narrow(p.n()),
                     narrow(p.k()), p.alpha, a.data, narrow(a.ld), b.data, narrow(b.ld), p.beta,
                     p.c.data, narrow(p.c.ld()));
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

}  // namespace

template <class T>
void openblas_multiply(const Product<T>& p) {
  const int64_t m = p.m();
  const int64_t n = p.n();
  const int64_t k = p.k();
  // One quick test passes nearly every call, small ones above all.
  const auto steps = [](const auto& view) {
    return std::abs(view.row_step) | std::abs(view.col_step);
  };
  const bool modest = (m | n | k | steps(p.a) | steps(p.b) | steps(p.c)) < 1 << 15;
  if (!modest && (too_many_rows(p.a) || too_many_rows(p.c))) {
    openblas_multiply(p.block(0, 0, 0, m / 2, n, k));
    openblas_multiply(p.block(m / 2, 0, 0, m - m / 2, n, k));
  } else if (!modest && (too_many_cols(p.b) || too_many_cols(p.c))) {
    openblas_multiply(p.block(0, 0, 0, m, n / 2, k));
    openblas_multiply(p.block(0, n / 2, 0, m, n - n / 2, k));
  } else if (!modest && (too_many_cols(p.a) || too_many_rows(p.b))) {
    openblas_multiply(p.block(0, 0, 0, m, n, k / 2));
    openblas_multiply(p.block(0, 0, k / 2, m, n, k - k / 2));
  } else {
    routines<T>();  // loading it registers fork handlers, which no fork may be waiting on
    const Admission admission;
    for_each_piece(p, multiply_rectangle<T>, multiply_square<T>);
  }
}

#define GM_INSTANTIATE(T) template void openblas_multiply(const Product<T>&);
GM_FOR_EACH_TYPE(GM_INSTANTIATE)

bool has_openblas() try {
  library();
  return true;
} catch (const Failure&) {
  return false;
}

std::string describe_openblas() {
  return text(library().function<char*()>("openblas_get_config")(), ", ",
              library().function<int()>("openblas_get_num_threads")(), " threads");
}

}  // namespace gm::host
