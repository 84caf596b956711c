#include "host/verifier.h"

#include <cmath>
#include <iomanip>
#include <limits>

#include "core/failure.h"
#include "core/shape.h"
#include "host/host.h"

namespace gm::host {
namespace {

// A dense column-major copy in double, with `map` applied to each element.
template <class T, class Map>
View<double> widen(const View<T>& view, int64_t batch, bool read, Map map,
                   std::vector<double>& storage) {
  const int64_t items = view.batch_step == 0 ? 1 : batch;
  storage.resize(view.size() * items);
  const View<double> wide{
      storage.data(), view.rows, view.cols, 1, view.rows, items > 1 ? view.size() : 0};
  for (int64_t item = 0; read && item < items; ++item) {
    for (int64_t j = 0; j < view.cols; ++j) {
      for (int64_t i = 0; i < view.rows; ++i) wide.item(item)(i, j) = map(view.item(item)(i, j));
    }
  }
  return wide;
}

template <template <class> class Kind, class T, class Map>
std::vector<double> solve_in_double(const Kind<T>& p, Map map) {
  std::vector<double> a;
  std::vector<double> b;
  std::vector<double> c;
  run(Kernel::kOpenBlas,
      Kind<double>{{map(p.alpha), widen(p.a, p.batch, p.reads_inputs(), map, a).as_const(),
                    widen(p.b, p.batch, p.reads_inputs(), map, b).as_const(), map(p.beta),
                    widen(p.c, p.batch, p.reads_output(), map, c), p.batch}});
  return c;
}

template <class T>
bool acceptable(double got, double expected, double magnitude, double terms, double alpha) {
  using Limits = std::numeric_limits<T>;
  if (got == expected || (std::isnan(got) && std::isnan(expected))) return true;
  // Where a sum may overflow, the order of its terms decides the result.
  const double largest_sum = magnitude / (alpha == 0 ? 1 : std::min(1.0, alpha));
  const bool has_non_finite_term = !std::isfinite(magnitude) && !std::isfinite(expected);
  if (has_non_finite_term) return sizeof(T) == sizeof(double) && !std::isfinite(got);
  if (largest_sum > Limits::max() / 2) return true;
  // The classical bound, once for the result and once for the reference.
  const double unit = (Limits::epsilon() + std::numeric_limits<double>::epsilon()) / 2;
  const double underflow = (terms + 2) * std::max(1.0, alpha) * Limits::denorm_min();
  return std::abs(got - expected) <= std::expm1((terms + 2) * unit) * magnitude + underflow;
}

}  // namespace

template <class Problem>
Verifier<Problem>::Verifier(const Problem& p)
    : batch_(p.batch),
      alpha_(std::abs(p.alpha)),
      terms_(shape_of(p).flops() / 2 / shape_of(p).outputs()),
      expected_(solve_in_double(p, [](double x) { return x; })),
      magnitudes_(solve_in_double(p, [](double x) { return std::abs(x); })) {}

template <class Problem>
void Verifier<Problem>::check(const View<const T>& result, const View<T>& callers) const {
  size_t index = 0;
  for (int64_t item = 0; item < batch_; ++item) {
    for (int64_t j = 0; j < result.cols; ++j) {
      for (int64_t i = 0; i < result.rows; ++i, ++index) {
        const T got = result.item(item)(i, j);
        if (acceptable<T>(got, expected_[index], magnitudes_[index], terms_, alpha_)) continue;
        fail(GM_VERIFY_FAILED, std::setprecision(std::numeric_limits<T>::max_digits10),
             "output element [", &callers.item(item)(i, j) - callers.lowest(), "] is ", got,
             ", but the host computes ", expected_[index]);
      }
    }
  }
}

#define GM_INSTANTIATE(Problem) template class Verifier<Problem>;
GM_FOR_EACH_PROBLEM(GM_INSTANTIATE)

}  // namespace gm::host
