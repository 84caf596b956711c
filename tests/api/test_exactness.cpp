// Results that every route must get exactly: identities, integers, zeros, Inf and NaN.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "support/array.h"
#include "support/library.h"

namespace gm::test {
namespace {

struct Sizes {
  int64_t m, n, k;
};
// The first is large enough for the schemes to accept. The others reach the thin kernels.
constexpr Sizes kSizes[]{{270, 140, 160}, {13, 11, 12},  {900, 4, 4},  {4, 900, 4},
                         {4, 4, 900},     {200, 1, 150}, {1, 200, 150}};

// A column-major product in host vectors, with normally distributed A and B.
template <class T>
class Example {
 public:
  explicit Example(Sizes sizes)
      : sizes_(sizes),
        a_(sizes.m * sizes.k),
        b_(sizes.k * sizes.n),
        c_(sizes.m * sizes.n, kPoison<T>) {
    std::normal_distribution<T> normal;
    fill([&] { return normal(engine_); }, [&] { return normal(engine_); });
  }

  T& a(int64_t i, int64_t l) { return a_[i + l * sizes_.m]; }
  T& b(int64_t l, int64_t j) { return b_[l + j * sizes_.k]; }
  T& c(int64_t i, int64_t j) { return c_[i + j * sizes_.m]; }
  int64_t below(int64_t count) { return static_cast<int64_t>(engine_() % count); }

  template <class ForA, class ForB>
  void fill(ForA for_a, ForB for_b) {
    std::generate(a_.begin(), a_.end(), for_a);
    std::generate(b_.begin(), b_.end(), for_b);
  }
  void fill_c(T value) { std::fill(c_.begin(), c_.end(), value); }

  // Calls agree(got, the plain sum in double, the sum of its terms' sizes) on each entry.
  template <class Agree>
  void check(T alpha, T beta, Agree agree) {
    const auto [m, n, k] = sizes_;
    const Memory memory = nearest_memory();
    const Array<T> live_a(memory, a_);
    const Array<T> live_b(memory, b_);
    const Array<T> live_c(memory, c_);
    CHECK_SUCCESS(gemm<T>(kColumns, kN, kN, m, n, k, alpha, live_a.data(), m, live_b.data(), k,
                          beta, live_c.data(), m));
    const Doing doing("column-major NN m=", m, " n=", n, " k=", k, " alpha=", alpha, " beta=", beta,
                      " on ", gm_last_route());
    const std::vector<T> got = live_c.read();
    for (int64_t j = 0; j < n; ++j) {
      std::vector<double> sums(m);
      std::vector<double> sizes(m);
      for (int64_t l = 0; l < k; ++l) {
        for (int64_t i = 0; i < m; ++i) {
          const double term = double{a(i, l)} * b(l, j);
          sums[i] += term;
          sizes[i] += std::abs(term);
        }
      }
      for (int64_t i = 0; i < m; ++i) {
        const double expected = alpha * sums[i] + (beta == 0 ? 0 : beta * c(i, j));
        CHECK(agree(got[i + j * m], expected, sizes[i]), "(", i, ", ", j, ") is ", got[i + j * m],
              ", expected ", expected);
      }
    }
  }
  void check_exact() {
    check(1, 0, [](double got, double expected, double /*size*/) { return got == expected; });
  }

 private:
  Sizes sizes_;
  std::vector<T> a_, b_, c_;
  std::mt19937_64 engine_{1};
};

template <class T>
T zero() {
  return 0;
}

TEST_ON_EVERY_ROUTE(a_permutation_loses_no_bit) {
  for (const Sizes& s : kSizes) {
    // 7 is coprime to each k, so these are distinct lines of a permutation matrix as far as k
    // allows.
    Example<T> on_the_right(s);
    for (int64_t j = 0; j < s.n; ++j) {
      for (int64_t l = 0; l < s.k; ++l) on_the_right.b(l, j) = l == j * 7 % s.k ? 1 : 0;
    }
    on_the_right.check_exact();

    Example<T> on_the_left(s);
    on_the_left.fill(zero<T>, [] { return T(1) / 3; });
    for (int64_t i = 0; i < s.m; ++i) on_the_left.a(i, i % s.k) = 1;
    on_the_left.check_exact();
  }
}

TEST_ON_EVERY_ROUTE(integers_are_exact) {
  for (const Sizes& s : kSizes) {
    constexpr int64_t kLargest = 2048;
    const int64_t mantissa = int64_t{1} << std::numeric_limits<T>::digits;
    const int64_t other = std::min(kLargest, mantissa / (kLargest * s.k));
    Example<T> example(s);
    const auto within = [&](int64_t least, int64_t most) {
      return [=, &example] { return static_cast<T>(least + example.below(most - least + 1)); };
    };
    example.fill(within(-kLargest, kLargest), within(-other, other));
    example.check_exact();
    example.fill(within(other - 1, other), within(kLargest - 9, kLargest));  // the largest sums
    example.check_exact();
  }
}

TEST_ON_EVERY_ROUTE(an_entry_without_terms_is_zero) {
  const auto zero_if_no_terms = [](double got, double expected, double size) {
    return std::abs(got - expected) <= size * 1e-5;
  };
  for (const Sizes& s : kSizes) {
    Example<T> example(s);
    for (int64_t l = 0; l < s.k; ++l) example.a(s.m / 2, l) = example.b(l, s.n - 1) = 0;
    example.check(1, 0, zero_if_no_terms);
    for (int64_t l = 0; l < s.k; ++l) (l % 2 == 0 ? example.a(0, l) : example.b(l, 0)) = 0;
    example.check(1, 0, zero_if_no_terms);
  }
}

bool same_kind_of_number(double got, double expected, double size) {
  if (std::isnan(expected)) return std::isnan(got);
  return std::isinf(expected) ? got == expected : std::abs(got - expected) <= (size + 1) * 1e-5;
}

TEST_ON_EVERY_ROUTE(inf_and_nan_reach_exactly_their_own_entries) {
  constexpr T kInf = std::numeric_limits<T>::infinity();
  for (const Sizes& s : kSizes) {
    Example<T> example(s);
    example.a(s.m - 1, 1) = kInf;
    example.b(1, 0) = std::numeric_limits<T>::denorm_min();  // times Inf is Inf, unless flushed
    example.check(1, 0, same_kind_of_number);

    example.b(1, s.n - 1) = 0;
    example.b(2, s.n / 2) = -kInf;  // in one entry it meets the other Inf
    example.check(-2, 0, same_kind_of_number);

    example.a(s.m / 3, s.k - 1) = NAN;
    example.fill_c(1);
    example.c(0, 0) = kInf;
    example.c(s.m / 2, s.n - 1) = NAN;
    example.check(1, -0.5, same_kind_of_number);
  }
}

TEST_ON_EVERY_ROUTE(nan_times_zero_is_nan) {
  for (const Sizes& s : kSizes) {
    Example<T> example(s);
    example.fill([] { return NAN; }, zero<T>);
    example.check(1, 0, same_kind_of_number);
    example.fill(zero<T>, [] { return NAN; });
    example.check(1, 0, same_kind_of_number);
  }
}

// Half of 3 times the least subnormal is rounded, and 4 times the largest number overflows. cuBLAS
// does start with such products for some shapes.
TEST_ON_EVERY_ROUTE(alpha_is_applied_to_sums_and_not_to_inputs) {
  using Limits = std::numeric_limits<T>;
  struct Data {
    T alpha, extreme, other;
  };
  const auto exact_but_on_cublas = [](double got, double expected, double /*size*/) {
    return got == expected || last_kernel() == "cublas";
  };
  for (const Sizes& s : {Sizes{40, 1, 3}, {1, 40, 17}, {7, 1, 150}, {1, 7, 150}, {40, 7, 1}}) {
    for (const Data& data : {Data{0.5, 3 * Limits::denorm_min(), 0x1p60},
                             Data{4, std::ldexp(T(1), Limits::max_exponent - 1), 0x1p-60}}) {
      const auto extreme = [&] { return data.extreme; };
      const auto other = [&] { return data.other; };
      Example<T> example(s);
      example.fill(extreme, other);
      example.check(data.alpha, 0, exact_but_on_cublas);
      example.fill(other, extreme);
      example.check(data.alpha, 0, exact_but_on_cublas);
    }
  }
}

TEST_ON_EVERY_ROUTE(an_imaginary_alpha_is_applied_to_sums_too) {
  using Z = Complex<T>;
  constexpr int64_t kSize = 70;
  constexpr T kTiny = 3 * std::numeric_limits<T>::denorm_min();
  const Array<Z> a(nearest_memory(), kSize * kSize, Z(kTiny));
  const Array<Z> b(nearest_memory(), kSize * kSize, Z(0x1p60));
  const Array<Z> c(nearest_memory(), kSize * kSize, kPoison<Z>);
  CHECK_SUCCESS(gemm<Z>(kColumns, kN, kN, kSize, kSize, kSize, Z(0, 0.5), a.data(), kSize, b.data(),
                        kSize, 0, c.data(), kSize));
  c.check_all(Z(0, kSize * T(0x1p59) * kTiny));
}

TEST_ON_EVERY_ROUTE(one_scale_for_a_row_loses_no_term) {
  const T large = std::ldexp(T(1), 80);
  Example<T> example(kSizes[0]);
  example.fill(zero<T>, zero<T>);
  for (int64_t i = 0; i < kSizes[0].m; ++i) example.a(i, 0) = large, example.a(i, 1) = 1;
  for (int64_t j = 0; j < kSizes[0].n; ++j) example.b(0, j) = 1 / large, example.b(1, j) = 1;
  example.check_exact();
}

}  // namespace
}  // namespace gm::test
