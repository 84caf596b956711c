#include "host/verifier.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <limits>

#include "core/failure.h"
#include "core/shape.h"
#include "host/host.h"

namespace gm::host {
namespace {

// Calls visit(item, i, j) for each entry of a view's region.
template <class T, class Visit>
void for_each_entry(const View<T>& view, int64_t items, Visit visit) {
  for (int64_t item = 0; item < items; ++item) {
    for (int64_t j = 0; j < view.cols; ++j) {
      const auto [first, end] = view.region.rows_in(j, view.rows);
      for (int64_t i = first; i < end; ++i) visit(item, i, j);
    }
  }
}

// A dense column-major copy, with `map` applied to each element.
template <class U, class T, class Map>
View<U> mapped(const View<T>& view, int64_t batch, bool read, Map map, std::vector<U>& storage) {
  const int64_t items = view.batch_step == 0 ? 1 : batch;
  storage.resize(view.size() * items);
  const View<U> copy{
      storage.data(), view.rows, view.cols, 1, view.rows, items > 1 ? view.size() : 0};
  for_each_entry(view, read ? items : 0, [&](int64_t item, int64_t i, int64_t j) {
    const auto value = view.item(item).value(i, j);
    copy.item(item)(i, j) = map(view.region.is_real_at(i, j) ? real_part(value) : value);
  });
  return copy;
}

// Computes all of C, even if it is a triangle.
template <class U, template <class> class Kind, class T, class Map>
std::vector<U> solve_in(const Kind<T>& p, Map map) {
  std::vector<U> a;
  std::vector<U> b;
  std::vector<U> c;
  run(Kernel::kOpenBlas,
      Kind<U>{{map(p.alpha), mapped(p.a, p.batch, p.reads_inputs(), map, a).as_const(),
               mapped(p.b, p.batch, p.reads_inputs(), map, b).as_const(), map(p.beta),
               mapped(p.c, p.batch, p.reads_output(), map, c), p.batch}});
  return c;
}

template <class T>
double magnitude_of(T x) {
  if constexpr (kIsComplex<T>) return std::hypot(double{x.re}, double{x.im});
  return std::abs(real_part(x));
}

template <class T>
bool acceptable(Wide<T> got, Wide<T> expected, double magnitude, bool has_non_finite_term,
                double terms, double alpha) {
  using Limits = std::numeric_limits<Real<T>>;
  if (got == expected) return true;
  if (has_non_finite_term) {
    // Which Inf or NaN is certain only for a real sum that cannot have overflowed in the reference.
    if (std::is_same_v<T, float>)
      return std::isnan(real_part(got)) && std::isnan(real_part(expected));
    return !std::isfinite(magnitude_of(got));
  }
  // Where a sum may overflow, the order of its terms decides the result.
  if (!(magnitude / (alpha == 0 ? 1 : std::min(1.0, alpha)) <= Limits::max() / 2)) return true;
  // The classical bound, once for the result and once for the reference.
  const double roundings = kIsComplex<T> ? 2 * terms + 8 : terms + 2;
  const double unit = (Limits::epsilon() + std::numeric_limits<double>::epsilon()) / 2;
  const double underflow = roundings * std::max(1.0, alpha) * Limits::denorm_min();
  return magnitude_of(got - expected) <= std::expm1(roundings * unit) * magnitude + underflow;
}

}  // namespace

template <class Problem>
Verifier<Problem>::Verifier(const Problem& p)
    : batch_(p.batch),
      alpha_(magnitude_of(p.alpha)),
      terms_(static_cast<double>(shape_of(p).terms())),
      expected_(solve_in<Wide<T>>(p, [](T x) { return Wide<T>(x); })),
      magnitudes_(solve_in<double>(p, magnitude_of<T>)) {
  const auto is_finite = [](double x) { return std::isfinite(x); };
  if (std::all_of(magnitudes_.begin(), magnitudes_.end(), is_finite)) return;
  taints_ = solve_in<double>(p, [](T x) -> double {
    if (!std::isfinite(magnitude_of(times(T(0.5), x)))) return NAN;  // its size may overflow
    return x == T(0) ? 0 : 1;
  });
}

template <class Problem>
void Verifier<Problem>::check(const View<const T>& result, const View<T>& callers) const {
  for_each_entry(callers, batch_, [&](int64_t item, int64_t i, int64_t j) {
    const size_t index = (item * result.cols + j) * result.rows + i;
    const T got = result.item(item)(i, j);
    const Wide<T> expected =
        callers.region.is_real_at(i, j) ? real_part(expected_[index]) : expected_[index];
    const bool tainted = !taints_.empty() && std::isnan(taints_[index]);
    if (acceptable<T>(Wide<T>(got), expected, magnitudes_[index], tainted, terms_, alpha_)) return;
    fail(GM_VERIFY_FAILED, std::setprecision(std::numeric_limits<Real<T>>::max_digits10),
         "output element [", &callers.item(item)(i, j) - callers.lowest(), "] is ", got,
         ", but the host computes ", expected);
  });
}

#define GM_INSTANTIATE(Problem) template class Verifier<Problem>;
GM_FOR_EACH_PROBLEM(GM_INSTANTIATE)

}  // namespace gm::host
