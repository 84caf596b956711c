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
  Wide<T> operator()(bool conjugates, int64_t count, const T* x, const T* y) const {
    Wide<T> sum = 0;
    for (int64_t i = 0; i < count; ++i)
      sum += Wide<T>(conjugate_if(conjugates, x[i])) * Wide<T>(y[i]);
    return sum;
  }
};

// The sums of columns and of blocks are added in double, whatever T is.
template <class T, class ColumnDot>
T sum_in_blocks(const Dot<T>& p, const ColumnDot& dot) {
  const Blocks blocks(p.a.rows, p.a.cols, 2 * sizeof(T));
  Wide<T> first = 0;
  std::vector<Wide<T>> others(blocks.count() - 1);  // a small call allocates nothing
  blocks.for_each([&](int64_t index, int64_t top, int64_t left, int64_t height, int64_t width) {
    Wide<T> sum = 0;
    for (int64_t j = left; j < left + width; ++j) {
      sum += Wide<T>(dot(p.a.conjugated, height, &p.a(top, j), &p.b(top, j)));
    }
    (index == 0 ? first : others[index - 1]) = sum;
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
