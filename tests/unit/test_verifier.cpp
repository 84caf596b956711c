// The `verify` option is only worth having if it notices a wrong entry.
#include <cmath>
#include <limits>

#include "host/host.h"
#include "host/verifier.h"
#include "support/test.h"

namespace gm::test {
namespace {

template <class T>
std::string complaint(const host::Verifier<Product<T>>& verifier, const Product<T>& p) {
  try {
    verifier.check(p.c.as_const(), p.c);
    return "";
  } catch (const Failure& failure) {
    CHECK_EQUAL(failure.status(), GM_VERIFY_FAILED);
    return failure.what();
  }
}

// The verifier's complaint once `spoil` has changed C(2, 1), or "". C is 3 x 2 with ld 4, and
// each entry is 2 * 100 + 1.
template <class T, class Spoil>
std::string complaint_after(Spoil spoil) {
  const std::vector<T> ones(300, 1);
  std::vector<T> c(8, 1);
  const Product<T> p{
      {2, {ones.data(), 3, 100, 1, 3}, {ones.data(), 100, 2, 1, 100}, 1, {c.data(), 3, 2, 1, 4}}};
  const host::Verifier<Product<T>> verifier(p);
  host::run(Kernel::kHostLoop, p);
  p.c(2, 1) = spoil(p.c(2, 1));
  return complaint(verifier, p);
}

TEST_EACH_TYPE(catches_a_planted_entry) {
  using Limits = std::numeric_limits<T>;
  CHECK_EQUAL(complaint_after<T>([](T x) { return x; }), "");
  CHECK_EQUAL(complaint_after<T>([](T x) { return x * (1 + 20 * Limits::epsilon()); }), "");
  CHECK_CONTAINS(complaint_after<T>([](T x) { return x * (1 + 200 * Limits::epsilon()); }), "[6]");
  CHECK_CONTAINS(complaint_after<T>([](T x) { return x + 1; }),
                 "[6] is 202, but the host computes 201");
  CHECK_CONTAINS(complaint_after<T>([](T) { return Limits::quiet_NaN(); }), "[6] is nan");
  CHECK_CONTAINS(complaint_after<T>([](T) { return Limits::infinity(); }), "[6] is inf");
}

// Whether a sum overflows depends on its order, but an infinite term leaves no choice.
TEST(tells_an_overflow_from_an_infinite_term) {
  for (const double first : {1e308, HUGE_VAL}) {
    const std::vector<double> a{first, 1e308};
    const std::vector<double> ones(2, 1);
    double c = -1e308;
    const Product<double> p{
        {1, {a.data(), 1, 2, 1, 1}, {ones.data(), 2, 1, 1, 2}, 1, {&c, 1, 1, 1, 1}}};
    const host::Verifier<Product<double>> verifier(p);
    c = 1e308;
    CHECK_EQUAL(complaint(verifier, p).empty(), std::isfinite(first));
  }
}

template <class T>
bool accepts(T alpha, T a, T b, T got) {
  T c = 0;
  const Product<T> p{{alpha, {&a, 1, 1, 1, 1}, {&b, 1, 1, 1, 1}, 0, {&c, 1, 1, 1, 1}}};
  const host::Verifier<Product<T>> verifier(p);
  c = got;
  return complaint(verifier, p).empty();
}

TEST_ALL_TYPES(allows_alpha_to_be_applied_to_an_input_first) {
  using Limits = std::numeric_limits<Real<T>>;
  const T tiny = 3 * Limits::denorm_min();
  const T large = 0x1p60;
  for (const auto& [a, b] : {std::pair(tiny, large), {large, tiny}}) {
    CHECK(accepts<T>(0.5, a, b, (T(0.5) * tiny) * large));
    CHECK(accepts<T>(0.5, a, b, T(0.5) * (tiny * large)));
    CHECK(!accepts<T>(1, a, b, (T(4) * T(Limits::denorm_min())) * large));
  }
  const T subnormal = Limits::min() / 4;
  CHECK(!accepts<T>(0.5, subnormal, large, 0));  // flushed
  CHECK(accepts<T>(4, Limits::max(), 0x1p-60, Limits::infinity()));
  CHECK(!accepts<T>(-1, Limits::max(), 0x1p-60, -Limits::infinity()));
  CHECK(accepts<T>(0.25, Limits::denorm_min(), Limits::infinity(), Limits::quiet_NaN()));
}

TEST_EACH_TYPE(tells_inf_from_nan) {
  constexpr T kInf = std::numeric_limits<T>::infinity();
  CHECK(accepts<T>(-2, 3, kInf, -kInf));
  CHECK(!accepts<T>(-2, 3, kInf, kInf));
  CHECK(!accepts<T>(-2, 3, kInf, NAN));
}

TEST(catches_a_wrong_imaginary_part) {
  using T = Complex<float>;
  CHECK_EQUAL(complaint_after<T>([](T x) { return x + T(0, 0.001); }), "");
  CHECK_CONTAINS(complaint_after<T>([](T x) { return x + T(0, 0.0625); }),
                 "[6] is (201, 0.0625), but the host computes (201, 0)");
  CHECK_CONTAINS(complaint_after<T>([](T x) { return x + T(0, NAN); }), "[6] is (201, nan)");
}

TEST(checks_a_triangle_and_nothing_else) {
  using T = Complex<double>;
  const std::vector<T> a{{1, 2}, {3, 4}};
  for (const size_t spoiled : {0, 1, 2, 3}) {
    std::vector<T> c{{1, NAN}, 1, NAN, {1, NAN}};
    const Product<T> p{{1,
                        {a.data(), 2, 1, 1, 2},
                        {a.data(), 1, 2, 2, 1, 0, {}, true},
                        1,
                        {c.data(), 2, 2, 1, 2, 0, Region::lower(true)}}};
    const host::Verifier<Product<T>> verifier(p);
    host::run(Kernel::kHostLoop, p);
    c[spoiled].im += 1;
    CHECK_EQUAL(complaint(verifier, p).empty(), spoiled == 2);
  }
}

}  // namespace
}  // namespace gm::test
