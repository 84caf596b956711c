// gm_malloc and gm_copy, and products with too little scratch.
#include <algorithm>

#include "support/case.h"
#include "support/constant.h"
#include "support/large.h"

namespace gm::test {
namespace {

TEST(a_product_in_gm_malloc_memory) {
  constexpr int64_t kSize = 33;
  constexpr size_t kBytes = kSize * kSize * sizeof(double);
  std::vector<double> values(kSize * kSize, 2);
  std::array<void*, 3> arrays{};
  for (void*& array : arrays) CHECK_SUCCESS(gm_malloc(&array, kBytes));
  const auto [a, b, c] = arrays;
  CHECK_SUCCESS(gm_copy(a, values.data(), kBytes));
  CHECK_SUCCESS(gm_copy(b, a, kBytes));
  CHECK_SUCCESS(square_product(kSize, static_cast<double*>(a), static_cast<double*>(b),
                               static_cast<double*>(c)));
  CHECK_CONTAINS(gm_last_route(), has_gpu() ? "gpu " : "host ");
  CHECK_SUCCESS(gm_synchronize());
  CHECK_SUCCESS(gm_release_memory());
  CHECK_SUCCESS(gm_copy(values.data(), c, kBytes));
  CHECK_EQUAL(std::count(values.begin(), values.end(), 4 * kSize), kSize * kSize);
  for (void* array : arrays) CHECK_SUCCESS(gm_free(array));
}

TEST(nothing_is_a_legal_amount) {
  void* pointer = &pointer;
  CHECK_SUCCESS(gm_malloc(&pointer, 0));
  CHECK(pointer == nullptr);
  CHECK_SUCCESS(gm_free(nullptr));
  CHECK_SUCCESS(gm_copy(nullptr, nullptr, 0));
}

TEST(bad_requests_are_refused_and_do_no_harm) {
  void* pointer = &pointer;
  CHECK_EQUAL(gm_malloc(&pointer, size_t{1} << 60), GM_OUT_OF_MEMORY);
  CHECK_CONTAINS(gm_last_error(), "1152921504606846976 bytes");
  CHECK(pointer == nullptr);
  CHECK_REFUSED(gm_malloc(nullptr, 8), "pointer = NULL");
  CHECK_REFUSED(gm_free(&pointer), "did not give");
  CHECK_REFUSED(gm_copy(nullptr, &pointer, 8), "to = NULL");
  CHECK_REFUSED(gm_copy(&pointer, nullptr, 8), "from = NULL");
  check_product_of_ones<float>(nearest_memory(), 20);
}

TEST_EACH_TYPE(little_scratch_keeps_large_products_right) {
  require_hopper();
  LargeProduct<T> product(Memory::kDevice, 3100, 2500, 2900);
  product.fill(Family::kNormal);
  const auto exact = product.reference(16384);
  Failures failures;
  for (const char* cap : {"0", "1M", "40M", "200M"}) {
    const Option scratch("scratch", cap);
    for (const std::string& kernel : schemes_and_default<T>()) {
      failures.attempt([&] {
        const Option option("kernel", kernel);
        product.run();
        const double error = product.error(exact);
        CHECK(error <= kErrorOnNormalData, "E = ", error, " on ", gm_last_route());
      });
    }
  }
  failures.check_none();
}

TEST_ALL_TYPES(beta_is_applied_once_when_a_product_runs_in_blocks) {
  require_hopper();
  Case call{Routine::kGemm, kTypeOf<T>, 600, 530, 1100, 1, kRows, kC, kN, {0.7, 0.2}, {-1.3, 0.4}};
  Failures failures;
  for (const char* cap : {"4M", "14M", "20M"}) {
    const Option scratch("scratch", cap);
    for (const std::string& kernel : schemes_for<T>()) {
      const Option option("kernel", kernel);
      failures.attempt([&] { check_against_openblas(call.in(Memory::kDevice)); });
    }
  }
  failures.check_none();
}

TEST_ALL_TYPES(reductions_need_no_scratch) {
  require_gpu();
  const Option scratch("scratch", "0");
  check_against_openblas(Case{Routine::kGedot, kTypeOf<T>, 700, 300}.in(Memory::kDevice));
  check_against_openblas(Case{Routine::kGemv, kTypeOf<T>, 3, 1, 100000}.in(Memory::kDevice));
  check_against_openblas(Case{Routine::kGemm, kTypeOf<T>, 4, 5, 100000}.in(Memory::kDevice));
}

}  // namespace
}  // namespace gm::test
