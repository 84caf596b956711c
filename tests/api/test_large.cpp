// Large calls on which other libraries have failed. Their answers are known in closed form.
#include <unistd.h>

#include <cmath>

#include "support/constant.h"
#include "support/large.h"
#include "support/mapping.h"

namespace gm::test {
namespace {

// Runs `body` with each scheme forced, by default, and on cuBLAS.
template <class T, class Body>
void on_each_large_route(Body body) {
  std::vector<std::string> kernels = schemes_and_default<T>();
  kernels.emplace_back("cublas");
  Failures failures;
  for (const std::string& kernel : kernels) {
    const Option option("kernel", kernel);
    failures.attempt(body);
  }
  failures.check_none();
}

TEST_EACH_TYPE(beta_0_never_reads_c) {
  require_gpu();
  const Constant<T> ones(Memory::kDevice, 9728 * 2560, 1);
  Constant<T> c(Memory::kDevice, 546 * 9728, 0);
  on_each_large_route<T>([&] {
    for (const T before : {NAN, INFINITY}) {
      c.fill(before);
      CHECK_SUCCESS(gemm<T>(kColumns, kT, kN, 546, 9728, 2560, 1, ones.data(), 2560, ones.data(),
                            2560, 0, c.data(), 546));
      c.check_all(2560);
    }
  });
}

TEST_EACH_TYPE(one_inf_makes_one_row_inf) {
  require_gpu();
  constexpr int64_t kSize = 2048;
  constexpr int64_t kRow = 700;
  Constant<T> a(Memory::kDevice, kSize * kSize, 1);
  const Constant<T> b(Memory::kDevice, kSize * kSize, 1);
  Constant<T> c(Memory::kDevice, kSize * kSize, 0);
  a.set(kRow * kSize + 1500, INFINITY);
  on_each_large_route<T>([&] {
    c.fill(NAN);
    CHECK_SUCCESS(gemm<T>(kRows, kN, kN, kSize, kSize, kSize, 1, a.data(), kSize, b.data(), kSize,
                          0, c.data(), kSize));
    c.check(0, kRow * kSize, kSize);
    c.check(kRow * kSize, (kRow + 1) * kSize, INFINITY);
    c.check((kRow + 1) * kSize, kSize * kSize, kSize);
  });
}

TEST_EACH_TYPE(the_identity_loses_no_low_bit) {
  require_gpu();
  LargeProduct<T> product(Memory::kDevice, 4096, 4096, 4096);
  product.fill(Family::kIdentity);
  const auto exact = product.reference(16384);
  on_each_large_route<T>([&] {
    product.run();
    CHECK_EQUAL(product.error(exact), 0);
  });
}

TEST_EACH_TYPE(large_products_use_a_scheme_by_default) {
  require_hopper();
  LargeProduct<T> product(Memory::kDevice, 8192, 8192, 8192);
  product.fill(Family::kNormal);
  product.run();
  CHECK(is_scheme(last_kernel()), gm_last_route());
  CHECK_EQUAL(last_certificate().refused, 0);
  const double error = product.error(product.reference());
  CHECK(error <= kErrorOnNormalData, "E = ", error, " on ", gm_last_route());
}

TEST(more_tiles_than_a_grid_dimension_holds) {
  require_gpu();
  constexpr int64_t kLong = 9640849;
  const Constant<float> ones(Memory::kDevice, kLong * 19, 1);
  const Constant<float> y(Memory::kDevice, kLong, NAN);
  const float* in = ones.data();
  CHECK_SUCCESS(gm_sgemv(kRows, kN, kLong, 19, 1, in, 19, in, 1, 0, y.data(), 1));
  y.check_all(19);
  CHECK_SUCCESS(gm_sgemv(kColumns, kN, kLong, 19, 1, in, kLong, in, 1, 1, y.data(), 1));
  y.check_all(38);
  CHECK_SUCCESS(gm_sgemm_batch_strided(kRows, kN, kN, 1, 1, 19, 1, in, 19, 19, in, 1, 19, 1,
                                       y.data(), 1, 1, kLong));
  y.check_all(57);
  CHECK_SUCCESS(gm_shad(kColumns, kN, kN, 1, kLong, 1, in, 19, in, 3, 1, y.data(), 1));
  y.check_all(58);
}

constexpr int64_t kHugeRows = 35783;
constexpr int64_t kHugeColumns = 65133;
constexpr int64_t kHugeSize = kHugeRows * kHugeColumns;

// A holds ones, but its last element is 2, so that an index that wraps is seen.
void check_huge_gemv(Memory memory, const float* a) {
  const Constant<float> x(memory, kHugeColumns, 1);
  const Constant<float> y(memory, kHugeColumns, NAN);
  for (const gm_transpose trans : {kN, kT}) {
    const int64_t length = trans == kN ? kHugeRows : kHugeColumns;
    const auto terms = static_cast<float>(trans == kN ? kHugeColumns : kHugeRows);
    CHECK_SUCCESS(gm_sgemv(kRows, trans, kHugeRows, kHugeColumns, 1, a, kHugeColumns, x.data(), 1,
                           0, y.data(), 1));
    y.check(0, length - 1, terms);
    y.check(length - 1, length, terms + 1);
  }
}

// One file of ones is mapped again and again, so this needs no 9 GB.
SLOW_TEST(over_2_to_the_31_elements_on_the_host) {
  constexpr int64_t kPart = 1 << 24;
  const int file = memfd_create("ones", MFD_CLOEXEC);
  const std::vector<float> ones(kPart, 1);
  CHECK(write(file, ones.data(), kPart * sizeof(float)) == kPart * sizeof(float));
  const Mapping<float> a(round_up(kHugeSize, kPart));
  for (int64_t first = 0; first < kHugeSize; first += kPart) {
    CHECK(mmap(a.data() + first, kPart * sizeof(float), PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, file, 0) != MAP_FAILED);
  }
  close(file);
  a.data()[kHugeSize - 1] = 2;
  check_huge_gemv(Memory::kOrdinary, a.data());
}

SLOW_TEST(over_2_to_the_31_elements_on_the_gpu) {
  require_gpu();
  Constant<float> array(Memory::kDevice, kHugeSize, 1);
  float* const a = array.data();
  array.set(kHugeSize - 1, 2);
  for (const char* backend : {"gpu", "cublas"}) {
    const Option option("backend", backend);
    check_huge_gemv(Memory::kDevice, a);
  }

  CHECK_SUCCESS(gm_shad(kRows, kN, kN, kHugeRows, kHugeColumns, 3, a, kHugeColumns, a, kHugeColumns,
                        0, a, kHugeColumns));
  constexpr int64_t kSome = 1 << 22;
  for (const int64_t first : {int64_t{0}, (int64_t{1} << 31) - kSome / 2, kHugeSize - 1 - kSome}) {
    array.check(first, first + kSome, 3);
  }
  array.check(kHugeSize - 1, kHugeSize, 12);

  array.fill(0);
  array.set(5, 2);
  array.set(kHugeSize - 1, 3);
  float sum = 0;
  CHECK_SUCCESS(gm_sgedot(kRows, kHugeRows, kHugeColumns, a, kHugeColumns, a, kHugeColumns, &sum));
  CHECK_EQUAL(sum, 13);
}

template <class T>
void check_huge_product(int64_t m, int64_t n, int64_t k) {
  LargeProduct<T> product(Memory::kDevice, m, n, k);
  product.fill(Family::kNormal);
  const auto exact = product.reference();
  on_each_large_route<T>([&] {
    product.run();
    const double error = product.error(exact);
    CHECK(error <= kErrorOnNormalData, "E = ", error, " on ", gm_last_route());
  });
}

SLOW_TEST(products_with_a_matrix_of_over_2_to_the_31_elements) {
  require_hopper();
  for (const auto check : {check_huge_product<float>, check_huge_product<double>}) {
    check(46400, 46500, 256);
    check(66000, 300, 33000);
    check(300, 66000, 33000);
  }
}

}  // namespace
}  // namespace gm::test
