// The error E on each family of data, against double-double and beside cuBLAS's.
#include <cmath>

#include "harness/peers.h"
#include "support/array.h"
#include "support/case.h"
#include "support/child.h"
#include "support/large.h"

namespace gm::test {
namespace {

std::string describe(const gm_certificate& certificate) {
  return text(gm_last_route(), " refused ", certificate.refused, " of ", certificate.tiles,
              " tiles, with ", certificate.moduli, " moduli");
}

template <class T>
void check_beside_cublas(LargeProduct<T>&& product, const std::vector<Family>& families) {
  const int64_t k = product.problem().k();
  Failures failures;
  for (const Family family : families) {
    const Doing data("family ", harness::family_name(family));
    product.fill(family);
    const auto exact = product.reference(k <= 256 ? 32768 : harness::kSomeEntries);
    harness::Cublas<T>::run(product.problem());
    const double peers_error = product.error(exact);
    for (const std::string& kernel : schemes_and_default<T>()) {
      failures.attempt([&] {
        const Option option("kernel", kernel);
        product.run();
        const Doing doing(describe(last_certificate()));
        if (kernel != "auto") CHECK_EQUAL(last_kernel(), kernel);
        const double error = product.error(exact);
        check_error<T>(family, k, error);
        if (!is_scheme(last_kernel())) return;
        CHECK(error <= std::max(2 * peers_error, 12.0), "E = ", error, ", cuBLAS's ", peers_error);
      });
    }
  }
  failures.check_none();
}

template <class T>
void check_beside_cublas(int64_t k) {
  require_hopper();
  std::vector<Family> families;
  for_each_family([&](Family family) { families.push_back(family); });
  check_beside_cublas(LargeProduct<T>(Memory::kDevice, 2048, 1280, k), families);
}

// The same schemes compute these, so a few families do.
TEST_ALL_TYPES(complex_products_and_triangles_are_as_accurate_as_cublas) {
  require_hopper();
  const std::vector families{Family::kNormal, Family::kPositive,   Family::kConstant, Family::kPhi2,
                             Family::kScaled, Family::kTriangular, Family::kIntegers};
  for (const int64_t k : {256, 4096}) {
    check_beside_cublas(LargeProduct<T>(Memory::kDevice, 1280, k, Region::lower(false)), families);
    if constexpr (kIsComplex<T>) {
      check_beside_cublas(LargeProduct<T>(Memory::kDevice, 1280, k, Region::upper(true)), families);
      check_beside_cublas(LargeProduct<T>(Memory::kDevice, 1280, 1024, k), families);
    }
  }
}

TEST_EACH_TYPE(as_accurate_as_cublas_at_k_64) { check_beside_cublas<T>(64); }
TEST_EACH_TYPE(as_accurate_as_cublas_at_k_256) { check_beside_cublas<T>(256); }
TEST_EACH_TYPE(as_accurate_as_cublas_at_k_4096) { check_beside_cublas<T>(4096); }
TEST_EACH_TYPE(as_accurate_as_cublas_at_k_32768) { check_beside_cublas<T>(32768); }

// Sums of residues must be reduced before they overflow 32 bits.
TEST_EACH_TYPE(very_long_sums) {
  require_hopper();
  std::vector<std::string> kernels = schemes_for<T>();
  kernels.emplace_back("fp64-tiles");
  Failures failures;
  for (const int64_t k : {32768 + 77, 131072 + 200, 1100000}) {
    LargeProduct<T> product(Memory::kDevice, 136, 200, k);
    for (const Family family : {Family::kNormal, Family::kPositive}) {
      const Doing doing("family ", harness::family_name(family));
      product.fill(family);
      const auto exact = product.reference(256);
      for (const std::string& kernel : kernels) {
        failures.attempt([&] {
          const Option option("kernel", kernel);
          product.run();
          const gm_certificate certificate = last_certificate();
          const Doing outcome(describe(certificate));
          const double error = product.error(exact);
          check_error<T>(family, k, error);
          if (family == Family::kNormal) CHECK(error <= kErrorOnNormalData, "E = ", error);
          if (is_scheme(kernel)) CHECK(certificate.refused < certificate.tiles);
        });
      }
    }
  }
  failures.check_none();
}

// Runs each scheme on the product, and gives `check` its certificate.
template <class T, class Check>
void check_certificates(LargeProduct<T>& product, Failures& failures, Check check) {
  for (const std::string& kernel : schemes_for<T>()) {
    failures.attempt([&] {
      const Option option("kernel", kernel);
      product.run();
      const gm_certificate certificate = last_certificate();
      const Doing doing(describe(certificate));
      CHECK_EQUAL(last_kernel(), kernel);
      CHECK(certificate.tiles > 0);
      check(certificate);
    });
  }
}

TEST_ALL_TYPES(everyday_data_is_not_refused) {
  require_hopper();
  LargeProduct<T> product(Memory::kDevice, 2048, 2048, 4096);
  Failures failures;
  for (const Family family : {Family::kNormal, Family::kUniform, Family::kPositive, Family::kRelu,
                              Family::kSparseTenth, Family::kPhi1}) {
    const Doing doing("family ", harness::family_name(family));
    product.fill(family);
    check_certificates(product, failures, [](const gm_certificate& certificate) {
      CHECK(certificate.refused == 0);
      CHECK((certificate.moduli > 0) == contains(last_kernel(), "int8"));
    });
  }
  failures.check_none();
}

TEST_EACH_TYPE(a_few_bad_rows_refuse_few_tiles) {
  require_hopper();
  const auto check_few = [](const gm_certificate& certificate) {
    CHECK(certificate.refused > 0 && certificate.refused <= certificate.tiles / 4);
  };
  LargeProduct<T> product(Memory::kDevice, 4096, 2048, 4096);
  Failures failures;
  {
    const Doing doing("a triangular A");
    product.fill(Family::kTriangular);
    check_certificates(product, failures, check_few);
  }
  const Doing doing("one NaN in A");
  product.fill(Family::kNormal);
  product.set_a(1234, 567, NAN);
  check_certificates(product, failures, check_few);
  failures.check_none();
}

template <class T>
void check_same_bits(Memory memory, Family family, int64_t m, int64_t n, int64_t k) {
  LargeProduct<T> product(memory, m, n, k);
  product.fill(family);
  product.run();
  const std::vector<T> first = product.c();
  product.run();
  CHECK(same_bits(first.data(), product.c().data(), first.size()), "on ", gm_last_route());
}

TEST_ON_EVERY_ROUTE(a_repeated_call_gives_the_same_bits) {
  check_same_bits<T>(nearest_memory(), Family::kNormal, 150, 130, 200);
  check_same_bits<T>(nearest_memory(), Family::kNormal, 3, 5, 100000);
  check_same_bits<T>(nearest_memory(), Family::kNormal, 9, 1, 50000);
}

TEST_ALL_TYPES(a_repeated_large_call_gives_the_same_bits) {
  require_hopper();
  for (const std::string& kernel : schemes_and_default<T>()) {
    const Option option("kernel", kernel);
    check_same_bits<T>(Memory::kDevice, Family::kTriangular, 2048, 1024, 4096);
    check_same_bits<T>(Memory::kDevice, Family::kRelu, 256, 256, 40000);
  }
}

CHILD(multiply_in_float) {
  for (const char* backend : {"cublas", "gpu"}) {
    const Option option("backend", backend);
    check_against_openblas(Case{Routine::kGemm, Type::kFloat, 512, 512, 256}.in(Memory::kDevice));
    check_against_openblas(
        Case{Routine::kBatch, Type::kFloat, 128, 128, 128, 4}.in(Memory::kDevice));
  }
}

TEST(the_tf32_variable_does_not_lower_accuracy) {
  require_gpu();
  run_child("multiply_in_float", {"NVIDIA_TF32_OVERRIDE=1"});
}

}  // namespace
}  // namespace gm::test
