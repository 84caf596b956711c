// BLAS's special cases, which must be the same on every route.
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "support/array.h"
#include "support/case.h"
#include "support/library.h"
#include "support/mapping.h"

namespace gm::test {
namespace {

TEST_ON_EVERY_ROUTE(alpha_0_reads_neither_input) {
  constexpr int64_t kSize = 64;
  for (const Memory memory : memory_kinds()) {
    const Array<T> nans(memory, kSize * kSize, NAN);
    for (const T* in : {nans.data(), static_cast<T*>(nullptr)}) {
      const Array<T> c(memory, kSize * kSize, 3);
      CHECK_SUCCESS(gemm<T>(kColumns, kN, kN, kSize, kSize, kSize, 0, in, kSize, in, kSize, 2,
                            c.data(), kSize));
      c.check_all(6);
      CHECK_SUCCESS(
          had<T>(kRows, kT, kN, kSize, kSize, 0, in, kSize, in, kSize, 2, c.data(), kSize));
      c.check_all(12);
      CHECK_SUCCESS(gemv<T>(kColumns, kT, 1, kSize * kSize, 0, in, 1, in, 1, 2, c.data(), -1));
      c.check_all(24);
    }
  }
}

TEST_ON_EVERY_ROUTE(empty_sizes) {
  for (const Memory memory : memory_kinds()) {
    const Array<T> c(memory, 1, 0.25);
    CHECK_SUCCESS(gemm<T>(kRows, kN, kN, 0, 1, 1, 1, nullptr, 1, nullptr, 1, 0, nullptr, 1));
    CHECK_SUCCESS(gemm_batch<T>(kRows, kN, kN, 1, 1, 1, 1, nullptr, 1, 1, nullptr, 1, 1, 0,
                                c.data(), 1, 1, 0));
    c.check_all(0.25);
    CHECK_SUCCESS(gemm<T>(kRows, kN, kN, 1, 1, 0, 1, nullptr, 1, nullptr, 1, 0, c.data(), 1));
    c.check_all(0);

    const Array<T> y(memory, 3, 3);
    CHECK_SUCCESS(gemv<T>(kColumns, kN, 3, 0, 1, nullptr, 3, nullptr, 1, 0, y.data(), 1));
    y.check_all(3);

    const Array<T> sum(memory, 1, kPoison<T>);
    CHECK_SUCCESS(gedot<T>(kColumns, 0, 5, nullptr, 1, nullptr, 1, sum.data()));
    sum.check_all(0);
  }
}

TEST_ON_EVERY_ROUTE(a_negative_increment_starts_at_the_far_end) {
  for (const Memory memory : memory_kinds()) {
    const Array<T> a(memory, {2, 0, 3, 0});
    const Array<T> x(memory, std::vector<T>{2, 3});
    const Array<T> y(memory, 2, kPoison<T>);
    CHECK_SUCCESS(gemv<T>(kColumns, kN, 2, 2, 1, a.data(), 2, x.data(), -1, 0, y.data(), 1));
    y.check_holds({12, 0});
    CHECK_SUCCESS(gemv<T>(kColumns, kN, 2, 2, 1, a.data(), 2, x.data(), 1, 0, y.data(), -1));
    y.check_holds({0, 13});
  }
}

TEST_ON_EVERY_ROUTE(misaligned_arrays_and_odd_shapes) {
  for (const Memory memory : memory_kinds()) {
    Case call{Routine::kGemm, kTypeOf<T>, 128, 128, 128};
    call.a = {memory, 1, 1};
    call.b = {memory, 2, 1};
    call.c = {memory, 3, 1};
    check_against_openblas(call);
    check_against_openblas(Case{Routine::kGemm, kTypeOf<T>, 7, 61, 68}.in(memory));
  }
}

// Ones, followed by a page that cannot be touched.
template <class T>
class BeforeUnmappedPage {
 public:
  explicit BeforeUnmappedPage(int64_t size)
      : size_(size), room_(round_up(size, page())), mapping_(room_ + page()) {
    CHECK(mprotect(mapping_.data() + room_, page() * sizeof(T), PROT_NONE) == 0);
    std::fill_n(data(), size, 1);
  }
  T* data() const { return mapping_.data() + room_ - size_; }

 private:
  static int64_t page() { return sysconf(_SC_PAGESIZE) / static_cast<int64_t>(sizeof(T)); }
  int64_t size_, room_;
  Mapping<T> mapping_;
};

TEST_ON_EVERY_ROUTE(nothing_is_read_past_the_end) {
  constexpr int64_t kSize = 126;
  for (const auto& [n, ld] : {std::pair<int64_t, int64_t>{1, 31509}, {3, 1001}, {kSize, 127}}) {
    for (const gm_transpose transa : {kN, kT}) {
      const Doing doing("n=", n, " ldb=ldc=", ld, " transa=", transa);
      const BeforeUnmappedPage<T> a(kSize * kSize);
      const BeforeUnmappedPage<T> b((n - 1) * ld + kSize);
      const BeforeUnmappedPage<T> c((n - 1) * ld + kSize);
      CHECK_SUCCESS(gemm<T>(kColumns, transa, kN, kSize, n, kSize, 1, a.data(), kSize, b.data(), ld,
                            0, c.data(), ld));
      CHECK_SUCCESS(
          had<T>(kColumns, kN, kN, kSize, n, 1, b.data(), ld, b.data(), ld, 1, c.data(), ld));
      T sum = 0;
      CHECK_SUCCESS(gedot<T>(kColumns, kSize, n, b.data(), ld, c.data(), ld, &sum));
      CHECK_EQUAL(sum, static_cast<T>(kSize * n * (kSize + 1)));
    }
  }
}

TEST_ON_EVERY_ROUTE(steps_past_2_to_the_31_on_host_memory) {
  constexpr int64_t kStep = (int64_t{1} << 31) + 8;
  const Mapping<T> room(kStep + 8);
  T* const a = room.data();
  T* const c = a + 2;
  const auto check_c = [&](const std::vector<T>& expected) {
    Array<T>(Memory::kOrdinary, {c[0], c[1], c[kStep], c[kStep + 1]}).check_holds(expected);
  };
  a[0] = 1, a[1] = 2, a[kStep] = 3, a[kStep + 1] = 4;
  CHECK_SUCCESS(gemm<T>(kColumns, kN, kN, 2, 2, 2, 1, a, kStep, a, kStep, 0, c, kStep));
  check_c({7, 10, 15, 22});
  CHECK_SUCCESS(had<T>(kColumns, kN, kT, 2, 2, 1, a, kStep, a, kStep, 0, c, kStep));
  check_c({1, 6, 6, 16});
  CHECK_SUCCESS(gemv<T>(kColumns, kN, 2, 2, 1, a, kStep, a, kStep, 0, c, -kStep));
  check_c({14, 6, 10, 16});
  CHECK_SUCCESS(
      gemm_batch<T>(kColumns, kT, kN, 1, 1, 2, 1, a, 2, kStep, a, 2, kStep, 0, c, 1, kStep, 2));
  check_c({5, 6, 25, 16});
  CHECK_SUCCESS(gedot<T>(kRows, 2, 2, a, kStep, a, kStep, c));
  check_c({30, 6, 25, 16});
}

TEST_ON_EVERY_ROUTE(hadamard_is_one_rounded_multiply) {
  using Limits = std::numeric_limits<T>;
  constexpr int64_t kSize = 1001;
  std::vector<T> x{Limits::min(), Limits::denorm_min(), -0.0, Limits::max()};
  std::vector<T> y{0.5, 2, 1, 2};
  std::mt19937_64 engine(1);
  std::normal_distribution<T> normal;
  while (x.size() < kSize) {
    x.push_back(normal(engine));
    y.push_back(normal(engine));
  }
  std::vector<T> products(kSize);
  std::transform(x.begin(), x.end(), y.begin(), products.begin(), std::multiplies<>());
  for (const Memory memory : memory_kinds()) {
    const Array<T> a(memory, x);
    const Array<T> b(memory, y);
    const Array<T> c(memory, kSize, kPoison<T>);
    CHECK_SUCCESS(had<T>(kColumns, kN, kN, 77, 13, 1, a.data(), 77, b.data(), 77, 0, c.data(), 77));
    c.check_holds(products);
    CHECK(std::signbit(c.read()[2]), "on ", gm_last_route());
  }
}

TEST_ON_EVERY_ROUTE(hadamard_works_in_place) {
  constexpr int64_t kRowCount = 70;
  constexpr int64_t kColumnCount = 45;
  for (const Memory memory : memory_kinds()) {
    const Array<T> other(memory, kRowCount * kColumnCount, 2);
    const Array<T> array(memory, kRowCount * kColumnCount, 3);
    T* const c = array.data();
    CHECK_SUCCESS(had<T>(kColumns, kN, kT, kRowCount, kColumnCount, 1, c, kRowCount, other.data(),
                         kColumnCount, 0, c, kRowCount));
    array.check_all(6);
    CHECK_SUCCESS(had<T>(kColumns, kN, kN, kRowCount, kColumnCount, 1, other.data(), kRowCount, c,
                         kRowCount, -1, c, kRowCount));
    array.check_all(6);
    CHECK_SUCCESS(had<T>(kRows, kN, kN, kColumnCount, kRowCount, 1, c, kRowCount, c, kRowCount, 1,
                         c, kRowCount));
    array.check_all(42);
  }
}

// The update of an LU factorisation: the address ranges of its three blocks interleave.
TEST_ON_EVERY_ROUTE(blocks_of_one_array_are_legal) {
  constexpr int64_t kPanel = 130;
  constexpr int64_t kRest = 71;
  constexpr int64_t kLd = kPanel + kRest;
  std::vector<T> expected(kLd * kLd, 1);
  for (int64_t j = kPanel; j < kLd; ++j)
    std::fill_n(&expected[kPanel + j * kLd], kRest, 1 - kPanel);
  for (const Memory memory : memory_kinds()) {
    const Array<T> array(memory, kLd * kLd, 1);
    T* const whole = array.data();
    CHECK_SUCCESS(gemm<T>(kColumns, kN, kN, kRest, kRest, kPanel, -1, whole + kPanel, kLd,
                          whole + kPanel * kLd, kLd, 1, whole + kPanel * (kLd + 1), kLd));
    array.check_holds(expected);
  }
}

TEST_ON_EVERY_ROUTE(the_outputs_of_a_batch_may_interleave) {
  for (const Memory memory : memory_kinds()) {
    const Array<T> a(memory, {1, 2, 3, 4});
    const Array<T> b(memory, {1, 10, 100});
    const Array<T> c(memory, 12, kPoison<T>);
    CHECK_SUCCESS(gemm_batch<T>(kColumns, kN, kN, 2, 3, 1, 1, a.data(), 2, 2, b.data(), 1, 0, 0,
                                c.data(), 4, 2, 2));
    c.check_holds({1, 2, 3, 4, 10, 20, 30, 40, 100, 200, 300, 400});
  }
}

}  // namespace
}  // namespace gm::test
