#include "host/openblas.h"

#include <pthread.h>
#include <semaphore.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "core/shared_library.h"

namespace gm::host {
namespace {

const SharedLibrary& library() {
  static const SharedLibrary openblas("libopenblas.so.0",
                                      "install OpenBLAS (on Debian or Ubuntu: libopenblas0)");
  return openblas;
}

template <class T>
struct Routines {
  using Gemm = void(int layout, int transa, int transb, int m, int n, int k, T alpha, const T* a,
                    int lda, const T* b, int ldb, T beta, T* c, int ldc);
  using Gemv = void(int layout, int trans, int m, int n, T alpha, const T* a, int lda, const T* x,
                    int incx, T beta, T* y, int incy);
  static constexpr const char* kPrefix = sizeof(T) == sizeof(float) ? "cblas_s" : "cblas_d";

  Gemm* gemm = library().function<Gemm>(text(kPrefix, "gemm"));
  Gemv* gemv = library().function<Gemv>(text(kPrefix, "gemv"));
};

// OpenBLAS has a fixed table of work buffers, 50 in its smallest build, and ends the process when
// too many threads are inside it. So the others wait here.
class Admission {
 public:
  Admission() {
    while (sem_wait(&seats()) != 0) {
    }  // a signal interrupted the wait
  }
  ~Admission() { sem_post(&seats()); }
  Admission(const Admission&) = delete;
  Admission& operator=(const Admission&) = delete;

 private:
  static sem_t& seats() {
    constexpr unsigned kSeats = 24;
    static sem_t free_seats;
    constexpr auto kFreeAll = [] { sem_init(&free_seats, 0, kSeats); };
    // The threads that held seats do not exist in a forked child.
    [[maybe_unused]] static const int once =
        (kFreeAll(), pthread_atfork(nullptr, nullptr, kFreeAll));
    return free_seats;
  }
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

template <class T>
int transpose_flag(const View<T>& view) {
  return view.column_major() ? GM_NO_TRANS : GM_TRANS;
}

// The vectors may be rows or columns. Copying the views would take as long as a small product.
template <class T>
void call_gemv(const Routines<T>& blas, const Product<T>& p, const View<const T>& matrix,
               bool transposed, const View<const T>& x) {
  const bool by_columns = matrix.column_major();
  blas.gemv(GM_COL_MAJOR, by_columns != transposed ? GM_NO_TRANS : GM_TRANS,
            narrow(by_columns ? matrix.rows : matrix.cols),
            narrow(by_columns ? matrix.cols : matrix.rows), p.alpha, matrix.data,
            narrow(matrix.ld()), x.lowest(), narrow(x.increment()), p.beta, p.c.lowest(),
            narrow(p.c.increment()));
}

// Inlined into the recursion below, it would be compiled as a rare case, for size.
template <class T>
[[gnu::noinline]] void call_openblas(const Product<T>& p) {
  static const Routines<T> blas;
  const Admission admission;
  if (p.is_matrix_vector()) {
    const bool columns = p.has_column_vectors();
    call_gemv(blas, p, columns ? p.a : p.b, !columns, columns ? p.b : p.a);
    return;
  }
  blas.gemm(GM_COL_MAJOR, transpose_flag(p.a), transpose_flag(p.b), narrow(p.m()), narrow(p.n()),
            narrow(p.k()), p.alpha, p.a.data, narrow(p.a.ld()), p.b.data, narrow(p.b.ld()), p.beta,
            p.c.data, narrow(p.c.ld()));
}

}  // namespace

template <class T>
void openblas_multiply(const Product<T>& p) {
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
    call_openblas(p);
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
