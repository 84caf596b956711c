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

// Computes all of C, even if it is a triangle. `map_input` is for A and B, and `map` for the rest.
template <class U, template <class> class Kind, class T, class Map, class MapInput>
std::vector<U> solve_in(const Kind<T>& p, Map map, MapInput map_input) {
  std::vector<U> a;
  std::vector<U> b;
  std::vector<U> c;
  run(Kernel::kOpenBlas,
      Kind<U>{{map(p.alpha), mapped(p.a, p.batch, p.reads_inputs(), map_input, a).as_const(),
               mapped(p.b, p.batch, p.reads_inputs(), map_input, b).as_const(), map(p.beta),
               mapped(p.c, p.batch, p.reads_output(), map, c), p.batch}});
  return c;
}

template <class T>
double magnitude_of(T x) {
  if constexpr (kIsComplex<T>) {
    // hypot is slow, and needed only where a square leaves the range.
    const double squared = double{x.re} * x.re + double{x.im} * x.im;
    return std::isnormal(squared) ? std::sqrt(squared) : std::hypot(double{x.re}, double{x.im});
  }
  return std::abs(real_part(x));
}

// Takes the magnitudes of a problem's numbers, and notes whether an intermediate result may leave
// the range. alpha times an input is one of those: cuBLAS starts with it for some shapes.
template <class T>
class Magnitudes {
 public:
  explicit Magnitudes(T alpha)
      : alpha_(magnitude_of(alpha)), exact_(alpha == T(1) || alpha == T(-1)) {}

  double of(T x) {
    const double size = magnitude_of(x);
    if (std::isfinite(size)) largest_ = std::max(largest_, size);
    return size;
  }
  // An input that may underflow errs as much as the least one that does not.
  double of_input(T x) {
    const double size = of(x);
    const double scaled = alpha_ * size;
    if (exact_ || size == 0 || !(scaled < Limits::min() || scaled > Limits::max() / 2)) return size;
    scaling_leaves_range_ |= std::isfinite(size);
    return scaled < 1 ? Limits::min() / alpha_ : HUGE_VAL;
  }
  bool may_leave_range(double terms) const {
    return scaling_leaves_range_ || (terms + 1) * std::pow(largest_, 3) > Limits::max() / 2;
  }

 private:
  using Limits = std::numeric_limits<Real<T>>;
  double alpha_;
  bool exact_;
  double largest_ = 1;
  bool scaling_leaves_range_ = false;
};

}  // namespace

template <class Problem>
bool Verifier<Problem>::accepts(Wide<T> got, Wide<T> expected, size_t index) const {
  using Limits = std::numeric_limits<Real<T>>;
  if (got == expected) return true;
  if (!taints_.empty() && std::isnan(taints_[index])) {
    // Which Inf or NaN is certain only for a real sum whose other terms stay in the range.
    if (kIsComplex<T> || may_leave_range_) return !std::isfinite(magnitude_of(got));
    return std::isnan(real_part(got)) && std::isnan(real_part(expected));
  }
  // Where a sum may overflow, the order of its terms decides the result.
  const double magnitude = magnitudes_[index];
  if (!(magnitude / (alpha_ == 0 ? 1 : std::min(1.0, alpha_)) <= Limits::max() / 2)) return true;
  return magnitude_of(got - expected) <= relative_error_ * magnitude + underflow_;
}

template <class Problem>
Verifier<Problem>::Verifier(const Problem& p) : batch_(p.batch), alpha_(magnitude_of(p.alpha)) {
  using Limits = std::numeric_limits<Real<T>>;
  // The classical bound, once for the result and once for the reference.
  const auto terms = static_cast<double>(shape_of(p).terms());
  const double roundings = kIsComplex<T> ? 2 * terms + 8 : terms + 2;
  const double unit = (Limits::epsilon() + std::numeric_limits<double>::epsilon()) / 2;
  relative_error_ = std::expm1(roundings * unit);
  underflow_ = roundings * std::max(1.0, alpha_) * Limits::denorm_min();

  const auto widened = [](T x) { return Wide<T>(x); };
  expected_ = solve_in<Wide<T>>(p, widened, widened);
  Magnitudes<T> sizes(p.alpha);
  magnitudes_ = solve_in<double>(
      p, [&](T x) { return sizes.of(x); }, [&](T x) { return sizes.of_input(x); });
  may_leave_range_ = sizes.may_leave_range(terms);

  const auto is_finite = [](double x) { return std::isfinite(x); };
  if (std::all_of(magnitudes_.begin(), magnitudes_.end(), is_finite)) return;
  const auto taint = [](T x) -> double {
    if (!std::isfinite(real_part(x)) || !std::isfinite(imaginary_part(x))) return NAN;
    return x == T(0) ? 0 : 1;
  };
  taints_ = solve_in<double>(p, taint, taint);
}

template <class Problem>
void Verifier<Problem>::check(const View<const T>& result, const View<T>& callers) const {
  for_each_entry(callers, batch_, [&](int64_t item, int64_t i, int64_t j) {
    const size_t index = (item * result.cols + j) * result.rows + i;
    const T got = result.item(item)(i, j);
    const Wide<T> expected =
        callers.region.is_real_at(i, j) ? real_part(expected_[index]) : expected_[index];
    if (accepts(Wide<T>(got), expected, index)) return;
    fail(GM_VERIFY_FAILED, std::setprecision(std::numeric_limits<Real<T>>::max_digits10),
         "output element [", &callers.item(item)(i, j) - callers.lowest(), "] is ", got,
         ", but the host computes ", expected);
  });
}

#define GM_INSTANTIATE(Problem) template class Verifier<Problem>;
GM_FOR_EACH_PROBLEM(GM_INSTANTIATE)

}  // namespace gm::host
