// OpenBLAS's gemm, called in the way that is fastest. It is made outside an Admission, and called
// inside one.
#pragma once
#include <algorithm>
#include <atomic>

#include "core/blas_form.h"
#include "host/cblas.h"
#include "host/crew.h"

namespace gm::host {

template <class T>
class OpenBlasGemm {
 public:
  // Its sizes and steps fit in an int.
  void operator()(const Product<T>& p) const {
    if (suits_strips(p)) return multiply_in_strips(p);
    call(p, 0, p.n());
  }

 private:
  // OpenBLAS keeps this many of a real product on the calling thread. Of a complex one it keeps an
  // eighth, which is too few to repay a call.
  static constexpr int64_t kMostUnthreadedTerms = 1 << 18;
  static constexpr int64_t kStep = 16;  // its kernels take columns in groups of up to this many

  // OpenBLAS 0.3.26 shares out C's rows before its columns. So if there are few terms, its threads
  // do little but fight over the cache lines of short columns. Under 64 rows, few threads do.
  static bool suits_strips(const Product<T>& p) {
    if (kIsComplex<T> || p.c.size() <= kBytesThatRepayTheCrew / int64_t{sizeof(T)}) return false;
    const bool short_columns = p.m() >= 64 && p.m() < 1024 && p.n() >= 2 * p.m();
    const bool few_terms = p.k() <= 32 && p.a.size() <= kMostUnthreadedTerms / (2 * kStep);
    return short_columns && few_terms && openblas_threads() >= 8;
  }

  // The crew takes strips of whole columns. They depend on the sizes alone, and so do the bits.
  [[gnu::noinline]] void multiply_in_strips(const Product<T>& p) const {
    const int64_t in_a_slice = kSliceBytes / (p.m() * int64_t{sizeof(T)});
    const int64_t width = std::min(kMostUnthreadedTerms / p.a.size(), in_a_slice) / kStep * kStep;
    std::atomic<int64_t> next{0};
    const auto take_strips = [&] {
      for (int64_t j = 0; (j = next.fetch_add(width, std::memory_order_relaxed)) < p.n();)
        call(p, j, std::min(width, p.n() - j));
    };
    Job helpers;
    helpers.start(openblas_threads() - 1, 1,
                  [&](int64_t /*first*/, int64_t /*count*/) { Admission::if_room(take_strips); });
    take_strips();
  }

  // For `width` columns of C, from column j.
  void call(const Product<T>& p, int64_t j, int64_t width) const {
    const BlasMatrix a(p.a);
    const BlasMatrix b(p.b);
    gemm_(GM_COL_MAJOR, flag(a.op), flag(b.op), narrow(p.m()), narrow(width), narrow(p.k()),
          p.alpha, a.data, narrow(a.ld), &p.b(0, j), narrow(b.ld), p.beta, &p.c(0, j),
          narrow(p.c.ld()));
  }

  using Function = void(int layout, int transa, int transb, int m, int n, int k, Scalar<T> alpha,
                        const T* a, int lda, const T* b, int ldb, Scalar<T> beta, T* c, int ldc);
  Function* gemm_ = find_cblas<T, Function>("gemm");
};

}  // namespace gm::host
