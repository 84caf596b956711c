// The dot product of two matrices.
#include <climits>
#include <numeric>
#include <optional>
#include <vector>

#include "core/lasting.h"
#include "host/blocks.h"
#include "host/host.h"
#include "host/openblas_dot.h"

namespace gm::host {
namespace {

template <class T>
struct LoopDot {
  Wide<T> operator()(bool conjugates, int64_t count, const T* x, const T* y, int64_t incx,
                     int64_t incy) const {
    Wide<T> sum = 0;
    for (int64_t i = 0; i < count; ++i)
      sum += Wide<T>(conjugate_if(conjugates, x[i * incx])) * Wide<T>(y[i * incy]);
    return sum;
  }
};

// Short columns that lie close together are summed along their rows, in fewer calls.
template <class T, class LineDot>
Wide<T> sum_of_lines(View<const T> a, View<const T> b, const LineDot& dot) {
  constexpr int64_t kCloseColumns = 12;
  if (a.rows < a.cols && std::max(a.col_step, b.col_step) <= kCloseColumns) {
    a = a.transposed();
    b = b.transposed();
  }
  Wide<T> sum = 0;
  for (int64_t j = 0; j < a.cols; ++j) {
    sum += Wide<T>(dot(a.conjugated, a.rows, &a(0, j), &b(0, j), a.row_step, b.row_step));
  }
  return sum;
}

// The sums of lines and of blocks are added in double, whatever T is.
template <class T, class LineDot>
T sum_in_blocks(const Dot<T>& p, const LineDot& dot) {
  const Blocks blocks(p.a.rows, p.a.cols, 2 * sizeof(T));
  Wide<T> first = 0;
  std::vector<Wide<T>> others(blocks.count() - 1);  // a small call allocates nothing
  blocks.for_each([&](int64_t index, auto... block) {
    (index == 0 ? first : others[index - 1]) =
        sum_of_lines(p.a.block(block...), p.b.block(block...), dot);
  });
  return static_cast<T>(std::accumulate(others.begin(), others.end(), first));
}

// Nothing, if OpenBLAS must be avoided.
template <class T>
std::optional<T> sum_in_openblas(const Dot<T>& p) {
  if (why_openblas_is_avoided() != nullptr) return std::nullopt;
  const auto& dot = lasting<OpenBlasDot<T>>();
  const Admission admission;
  if (!Admission::allows(p.a.size() >= Admission::kFewestThreadedTerms)) return std::nullopt;
  // In double it has threads of its own, which start sooner than the crew and keep to their parts.
  const bool whole = std::is_same_v<T, Wide<T>> && p.a.cols == 1 && p.a.rows <= INT_MAX / 2;
  return whole ? dot(p.a.conjugated, p.a.rows, p.a.data, p.b.data) : sum_in_blocks(p, dot);
}

}  // namespace

template <class T>
void run(Kernel kernel, const Dot<T>& problem) {
  const Dot<T> p = flattened(problem);
  const std::optional<T> sum = kernel == Kernel::kOpenBlas ? sum_in_openblas(p) : std::nullopt;
  p.update(*p.c.data, sum ? *sum : sum_in_blocks(p, LoopDot<T>{}));
}

#define GM_INSTANTIATE(T) template void run(Kernel, const Dot<T>&);
GM_FOR_EACH_TYPE(GM_INSTANTIATE)

}  // namespace gm::host
