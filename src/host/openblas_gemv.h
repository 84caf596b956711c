// OpenBLAS's gemv, called in the way that is fastest and keeps alpha from spoiling x. It is made
// outside an Admission, and called inside one.
#pragma once
#include <algorithm>
#include <limits>
#include <vector>

#include "core/blas_form.h"
#include "host/cblas.h"

namespace gm::host {

template <class T>
class OpenBlasGemv {
 public:
  // `v` is as_gemv(p). Its sizes and steps fit in an int.
  void operator()(const Gemv<T>& v, const Product<T>& p) const {
    if (v.a.rows * v.a.cols > kMostUnthreadedEntries || !is_harmless(p.alpha))
      return multiply_with_care(v, p);
    call(v, p.alpha, p.beta, p.c.lowest(), p.c.increment());
  }

 private:
  // OpenBLAS 0.3.26 keeps this many on the calling thread.
  static constexpr int64_t kMostUnthreadedEntries = (kIsComplex<T> ? 4096 : 9216) - 1;

  static bool is_harmless(T alpha) { return alpha == T(1) || alpha == T(-1); }
  static bool transposes(const Gemv<T>& v) {
    return v.a.op == BlasOp::kTranspose || v.a.op == BlasOp::kConjugateTranspose;
  }

  // gemv multiplies x by alpha first, which spoils an element at either end of the range. This
  // looks for one if x is the shorter vector, and otherwise assumes one.
  static bool may_spoil_x(const Gemv<T>& v, const Product<T>& p) {
    using Limits = std::numeric_limits<Real<T>>;
    constexpr int64_t kScannedSoonerThanAllocated = 32;
    if (is_harmless(p.alpha)) return false;
    if (p.k() > std::max(p.c.size(), kScannedSoonerThanAllocated)) return true;
    for (int64_t l = 0; l < p.k(); ++l) {
      const T x = v.x[l * std::abs(v.incx)];
      const T scaled = times(p.alpha, x);
      const Real<T> size = std::abs(real_part(scaled)) + std::abs(imaginary_part(scaled));
      if (x != T(0) && !(size >= Limits::min() && size <= Limits::max())) return true;
    }
    return false;
  }

  // Whether one core reads A sooner than the threads, of which each takes 4 or more entries of y,
  // start and meet. For 16 threads that is about 4 us.
  static bool suits_one_core(const Gemv<T>& v, int64_t threads) {
    const int64_t used = std::min(threads, (transposes(v) ? v.a.cols : v.a.rows) / 4);
    const int64_t bytes = (56 + 8 * used) << 10;
    return v.a.rows * v.a.cols <= bytes / int64_t{sizeof(T)};
  }

  // In a real type each thread adds to its entries of y after every few columns, and so fights its
  // neighbours for their cache lines. If y has gaps, it keeps its sums apart until the end. That
  // does not pay for floats in whole lines. With few rows, the threads share out the columns.
  static bool would_contend(const Gemv<T>& v, const T* y, int64_t threads) {
    constexpr int64_t kLineBytes = 64;
    if (kIsComplex<T> || transposes(v) || threads < 4 || v.a.cols < 192) return false;
    const bool whole_lines = reinterpret_cast<uintptr_t>(y) % kLineBytes == 0 &&
                             v.a.rows * sizeof(T) % (threads * kLineBytes) == 0;
    return v.a.rows >= 4 * threads && v.a.rows <= 96 * threads &&
           !(std::is_same_v<T, float> && whole_lines);
  }

  [[gnu::noinline]] void multiply_with_care(const Gemv<T>& v, const Product<T>& p) const {
    const int threads = v.a.rows * v.a.cols > kMostUnthreadedEntries ? openblas_threads() : 1;
    const bool in_blocks =
        threads > 1 && v.incx > 0 && p.c.increment() > 0 && suits_one_core(v, threads);
    const bool needs_gaps =
        !in_blocks && p.c.increment() == 1 && would_contend(v, p.c.data, threads);
    const auto multiply = [&](auto... rest) {
      return in_blocks ? call_in_blocks(v, rest...) : call(v, rest...);
    };
    if (!needs_gaps && !may_spoil_x(v, p))
      return multiply(p.alpha, p.beta, p.c.lowest(), p.c.increment());
    const int64_t step = needs_gaps ? 2 : 1;
    std::vector<T> sums(p.c.size() * step);
    multiply(T(1), T(0), sums.data(), step);
    for (int64_t i = 0; i < p.c.size(); ++i)
      p.update(p.c.data[i * p.c.increment()], sums[i * step]);
  }

  // None is large enough for threads. Both increments are positive.
  void call_in_blocks(const Gemv<T>& v, T alpha, T beta, T* y, int64_t incy) const {
    constexpr int64_t kMost = kMostUnthreadedEntries;
    constexpr int64_t kStep = 16;  // its kernels take rows and columns in groups of up to this many
    const int64_t height = std::min(v.a.rows, kMost / std::min(v.a.cols, kStep) / kStep * kStep);
    const int64_t width = std::max(kMost / height / kStep * kStep, kStep);
    Gemv<T> block = v;
    for (int64_t j = 0; j < v.a.cols; j += width) {
      for (int64_t i = 0; i < v.a.rows; i += height) {
        const int64_t first_term = transposes(v) ? i : j;
        const int64_t first_sum = transposes(v) ? j : i;
        block.a.data = v.a.data + i + j * v.a.ld;
        block.a.rows = std::min(height, v.a.rows - i);
        block.a.cols = std::min(width, v.a.cols - j);
        block.x = v.x + first_term * v.incx;
        call(block, alpha, first_term == 0 ? beta : T(1), y + first_sum * incy, incy);
      }
    }
  }

  void call(const Gemv<T>& v, T alpha, T beta, T* y, int64_t incy) const {
    gemv_(GM_COL_MAJOR, flag(v.a.op), narrow(v.a.rows), narrow(v.a.cols), alpha, v.a.data,
          narrow(v.a.ld), v.x, narrow(v.incx), beta, y, narrow(incy));
  }

  using Function = void(int layout, int trans, int m, int n, Scalar<T> alpha, const T* a, int lda,
                        const T* x, int incx, Scalar<T> beta, T* y, int incy);
  Function* gemv_ = find_cblas<T, Function>("gemv");
};

}  // namespace gm::host
