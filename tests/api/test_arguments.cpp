// A bad argument is refused with its name, its value and its limit, and nothing is written.
#include <thread>

#include "support/array.h"
#include "support/library.h"

namespace gm::test {
namespace {

// Gives `refuse` two inputs and an output, in each kind of memory, and checks that they are kept.
template <class T, class Refuse>
void check_nothing_is_written(Refuse refuse) {
  for (const Memory memory : memory_kinds()) {
    const Array<T> a(memory, 64, 1);
    const Array<T> b(memory, 64, 2);
    const Array<T> c(memory, 64, 3);
    refuse(a.data(), b.data(), c.data());
    a.check_all(1);
    b.check_all(2);
    c.check_all(3);
  }
}

TEST(gemm_names_a_bad_size_or_ld) {
  check_nothing_is_written<float>([](const float* a, const float* b, float* c) {
    CHECK_REFUSED(gm_sgemm(kRows, kN, kN, -1, 3, 4, 1, a, 4, b, 3, 0, c, 3),
                  "gm_sgemm: m = -1, but it must be >= 0");
    CHECK_REFUSED(gm_sgemm(kRows, kN, kN, 2, -3, 4, 1, a, 4, b, 3, 0, c, 3), "n = -3");
    CHECK_REFUSED(gm_sgemm(kRows, kN, kN, 2, 3, -4, 1, a, 4, b, 3, 0, c, 3), "k = -4");
    CHECK_REFUSED(gm_sgemm(kRows, kN, kN, 2, 3, 4, 1, a, 3, b, 3, 0, c, 3),
                  "lda = 3, but a row-major 2 x 4 A needs lda >= 4");
    CHECK_REFUSED(gm_sgemm(kRows, kN, kT, 2, 3, 4, 1, a, 4, b, 3, 0, c, 3),
                  "ldb = 3, but a row-major 3 x 4 B needs ldb >= 4");
    CHECK_REFUSED(gm_sgemm(kRows, kN, kN, 2, 3, 4, 1, a, 4, b, 3, 0, c, 2),
                  "ldc = 2, but a row-major 2 x 3 C needs ldc >= 3");
    CHECK_REFUSED(gm_sgemm(kColumns, kT, kN, 2, 3, 4, 1, a, 2, b, 4, 0, c, 2),
                  "lda = 2, but a column-major 4 x 2 A needs lda >= 4");
    // The checks come before the cases in which there is nothing to do.
    CHECK_REFUSED(gm_sgemm(kColumns, kN, kN, 0, 3, 4, 1, a, 0, b, 4, 0, c, 1), "needs lda >= 1");
    CHECK_REFUSED(gm_sgemm(kColumns, kN, kN, 2, 3, 4, 0, a, 1, b, 4, 0, c, 2), "needs lda >= 2");
  });
}

TEST(bad_enums_list_the_good_ones) {
  check_nothing_is_written<double>([](const double* a, const double* b, double* c) {
    constexpr auto kNoLayout = static_cast<gm_layout>(0);
    constexpr auto kLetter = static_cast<gm_transpose>('N');
    CHECK_REFUSED(gm_dgemm(kNoLayout, kN, kN, 2, 2, 2, 1, a, 2, b, 2, 0, c, 2),
                  "gm_dgemm: layout = 0, but it must be GM_ROW_MAJOR (101) or GM_COL_MAJOR (102)");
    CHECK_REFUSED(gm_dgemm(kRows, kLetter, kN, 2, 2, 2, 1, a, 2, b, 2, 0, c, 2),
                  "transa = 78, but it must be GM_NO_TRANS (111)");
    CHECK_REFUSED(gm_dhad(kRows, kN, kLetter, 2, 2, 1, a, 2, b, 2, 0, c, 2),
                  "gm_dhad: transb = 78");
    CHECK_REFUSED(gm_dgemv(kRows, kLetter, 2, 2, 1, a, 2, b, 1, 0, c, 1), "gm_dgemv: trans = 78");
    CHECK_REFUSED(gm_dgedot(kNoLayout, 2, 2, a, 2, b, 2, c), "gm_dgedot: layout = 0");
  });
}

TEST(the_other_routines_name_their_own_arguments) {
  check_nothing_is_written<float>([](const float* a, const float* b, float* c) {
    CHECK_REFUSED(gm_sgemv(kRows, kT, 2, 3, 1, a, 2, b, 1, 0, c, 1),
                  "gm_sgemv: lda = 2, but a row-major 2 x 3 A needs lda >= 3");
    CHECK_REFUSED(gm_sgemv(kRows, kN, 2, 3, 1, a, 3, b, 0, 0, c, 1), "incx = 0");
    CHECK_REFUSED(gm_sgemv(kRows, kN, 2, 3, 1, a, 3, b, 1, 0, c, 0), "incy = 0");
    CHECK_REFUSED(gm_shad(kColumns, kN, kT, 2, 3, 1, a, 2, b, 2, 0, c, 2),
                  "gm_shad: ldb = 2, but a column-major 3 x 2 B needs ldb >= 3");
    CHECK_REFUSED(gm_sgedot(kRows, 2, 3, a, 3, b, 2, c),
                  "gm_sgedot: ldb = 2, but a row-major 2 x 3 B needs ldb >= 3");
    const auto batched = [&](int64_t stride_a, int64_t stride_b, int64_t stride_c, int64_t batch) {
      return gm_sgemm_batch_strided(kColumns, kN, kN, 2, 2, 2, 1, a, 2, stride_a, b, 2, stride_b, 0,
                                    c, 2, stride_c, batch);
    };
    CHECK_REFUSED(batched(4, 4, 4, -1), "gm_sgemm_batch_strided: batch = -1");
    CHECK_REFUSED(batched(-4, 4, 4, 2), "stride_a = -4, but it must be >= 0");
    CHECK_REFUSED(batched(4, -4, 4, 2), "stride_b = -4");
    CHECK_REFUSED(batched(4, 4, -4, 2), "stride_c = -4");
    CHECK_REFUSED(batched(4, 4, 0, 2), "stride_c = 0");
    CHECK_REFUSED(batched(4, 4, 3, 2), "stride_c >= 4");
    CHECK_REFUSED(batched(INT64_MAX / 2, 4, 4, 3), "overflow");
  });
}

TEST(rank_updates_name_their_own_arguments) {
  using Z = Complex<double>;
  check_nothing_is_written<Z>([](const Z* a, const Z* /*b*/, Z* c) {
    CHECK_REFUSED(syrk<Z>(kRows, static_cast<gm_uplo>('U'), kN, 2, 3, 1, a, 3, 0, c, 2),
                  "gm_zsyrk: uplo = 85, but it must be GM_UPPER (121) or GM_LOWER (122)");
    CHECK_REFUSED(syrk<Z>(kRows, GM_UPPER, kC, 2, 3, 1, a, 3, 0, c, 2),
                  "gm_zsyrk: trans = 113, but it must be GM_NO_TRANS (111) or GM_TRANS (112)");
    CHECK_REFUSED(gm_zherk(kRows, GM_LOWER, kT, 2, 3, 1, a, 3, 0, c, 2),
                  "gm_zherk: trans = 112, but it must be GM_NO_TRANS (111) or GM_CONJ_TRANS (113)");
    CHECK_REFUSED(gm_zherk(kRows, GM_LOWER, kT, 0, 0, 1, a, 3, 0, c, 2), "trans = 112");
    CHECK_REFUSED(gm_zherk(kRows, GM_LOWER, kN, -2, 3, 1, a, 3, 0, c, 2), "n = -2");
    CHECK_REFUSED(gm_zherk(kRows, GM_LOWER, kN, 2, -3, 1, a, 3, 0, c, 2), "k = -3");
    CHECK_REFUSED(gm_zherk(kColumns, GM_LOWER, kC, 2, 3, 1, a, 2, 0, c, 2),
                  "lda = 2, but a column-major 3 x 2 A needs lda >= 3");
    CHECK_REFUSED(gm_zherk(kRows, GM_LOWER, kN, 2, 3, 1, a, 3, 0, c, 1), "needs ldc >= 2");
    CHECK_REFUSED(gm_zherk(kRows, GM_LOWER, kN, 2, 3, 1, nullptr, 3, 0, c, 2), "a = NULL");
    CHECK_REFUSED(gm_zherk(kRows, GM_LOWER, kN, 2, 2, 1, c, 2, 0, c, 2), "C must not overlap A");
  });
}

TEST(a_null_complex_scalar_is_refused) {
  using C = Complex<float>;
  check_nothing_is_written<C>([](const C* a, const C* b, C* c) {
    const C one = 1;
    CHECK_REFUSED(gm_cgemm(kRows, kN, kN, 2, 2, 2, nullptr, a, 2, b, 2, &one, c, 2),
                  "gm_cgemm: alpha = NULL, but it must point to a complex number");
    CHECK_REFUSED(
        gm_cgemm_batch_strided(kRows, kN, kN, 2, 2, 2, &one, a, 2, 4, b, 2, 4, nullptr, c, 2, 4, 2),
        "beta = NULL");
    CHECK_REFUSED(gm_cgemv(kRows, kC, 2, 2, &one, a, 2, b, 1, nullptr, c, 1), "beta = NULL");
    CHECK_REFUSED(gm_chad(kRows, kN, kN, 0, 2, nullptr, a, 2, b, 2, &one, c, 2), "alpha = NULL");
    CHECK_REFUSED(gm_csyrk(kRows, GM_UPPER, kN, 2, 2, &one, a, 2, nullptr, c, 2), "beta = NULL");
  });
}

// C and Fortran align a complex number only to its parts.
TEST(only_gpu_memory_needs_complex_numbers_aligned_to_their_size) {
  const Complex<double> one = 1;
  const Complex<double> zero = 0;
  for (const Memory memory : memory_kinds()) {
    for (const Steering& steering : every_steering()) {
      if (steering.needs_gpu && !has_gpu()) continue;
      const Option option(steering.option, steering.value);
      const Doing doing(name_of(memory));
      const Array<double> a(memory, {1, 2, 3, 4}, 1);
      const Array<double> c(memory, {7, 7}, 1);
      const gm_status outcome =
          gm_zgemv(kRows, kN, 1, 2, &one, a.data(), 2, a.data(), 1, &zero, c.data(), 1);
      if (memory < Memory::kManaged) {
        CHECK_SUCCESS(outcome);
        c.check_holds({-10, 28});
      } else {
        CHECK_REFUSED(outcome, "a complex number needs an address that is a multiple of 16");
        c.check_all(7);
      }
    }
  }
}

TEST(an_extent_that_overflows_is_refused) {
  check_nothing_is_written<double>([](const double* a, const double* b, double* c) {
    constexpr int64_t kHuge = int64_t{1} << 32;
    CHECK_REFUSED(gm_dgemm(kColumns, kN, kN, kHuge, 1, kHuge, 1, a, kHuge, b, kHuge, 0, c, kHuge),
                  "overflow");
    CHECK_REFUSED(gm_dhad(kColumns, kN, kN, 2, 2, 1, a, 2, b, 2, 0, c, INT64_MAX),
                  "ldc = 9223372036854775807");
    CHECK_REFUSED(gm_dgemv(kColumns, kN, 2, 2, 1, a, 2, b, INT64_MIN, 0, c, 1),
                  "incx = -9223372036854775808");
  });
}

TEST(a_null_or_misaligned_pointer_is_refused) {
  check_nothing_is_written<double>([](const double* a, const double* b, double* c) {
    CHECK_REFUSED(gm_dgemm(kRows, kN, kN, 2, 2, 2, 1, nullptr, 2, b, 2, 0, c, 2), "a = NULL");
    CHECK_REFUSED(gm_dgemm(kRows, kN, kN, 2, 2, 2, 1, a, 2, nullptr, 2, 0, c, 2), "b = NULL");
    CHECK_REFUSED(gm_dgemm(kRows, kN, kN, 2, 2, 2, 1, a, 2, b, 2, 0, nullptr, 2), "c = NULL");
    CHECK_REFUSED(gm_dgemv(kRows, kN, 2, 2, 1, a, 2, nullptr, -1, 0, c, 1), "x = NULL");
    CHECK_REFUSED(gm_dgedot(kRows, 2, 2, a, 2, b, 2, nullptr), "result = NULL");
    const auto* askew = reinterpret_cast<const double*>(reinterpret_cast<const char*>(a) + 4);
    CHECK_REFUSED(gm_dhad(kRows, kN, kN, 2, 2, 1, askew, 2, b, 2, 0, c, 2), "a multiple of 8");
    CHECK_REFUSED(gm_last_certificate(nullptr), "certificate = NULL");
  });
}

TEST(an_output_that_overlaps_an_input_is_refused) {
  check_nothing_is_written<float>([](const float* a, const float* b, float* c) {
    CHECK_REFUSED(gm_sgemm(kRows, kN, kN, 3, 3, 3, 1, c, 3, b, 3, 0, c, 3), "C must not overlap A");
    CHECK_REFUSED(gm_sgemm(kRows, kN, kN, 3, 3, 3, 1, a, 3, c, 5, 0, c, 3), "C must not overlap B");
    CHECK_REFUSED(gm_sgemm(kColumns, kN, kN, 3, 3, 3, 1, c + 18, 8, b, 3, 0, c, 8),
                  "C must not overlap A");
    CHECK_REFUSED(gm_sgemv(kRows, kN, 3, 3, 1, a, 3, c, 1, 0, c, 1), "y must not overlap x");
    CHECK_REFUSED(gm_sgedot(kRows, 3, 3, a, 3, c, 3, c + 4), "result must not overlap B");
    CHECK_REFUSED(gm_shad(kRows, kT, kN, 3, 3, 1, c, 3, b, 3, 0, c, 3), "untransposed");
    CHECK_REFUSED(gm_shad(kRows, kN, kN, 3, 3, 1, a, 3, c + 1, 3, 0, c, 3), "C must not overlap B");
  });
}

TEST(a_conjugated_operand_is_no_output_in_place) {
  using C = Complex<float>;
  check_nothing_is_written<C>([](const C* /*a*/, const C* b, C* c) {
    CHECK_REFUSED(had<C>(kRows, kC, kN, 1, 1, 1, c, 1, b, 1, 0, c, 1), "untransposed");
  });
}

TEST(the_error_and_route_are_the_threads_and_last_until_its_next_call) {
  const float one = 1;
  float sum = 0;
  CHECK_REFUSED(gm_sgedot(kRows, -1, 1, &one, 1, &one, 1, &sum), "m = -1");
  CHECK_EQUAL(std::string(gm_last_route()), "");
  std::thread([&] { gm_sgedot(kRows, 1, -2, &one, 1, &one, 1, &sum); }).join();
  CHECK_CONTAINS(gm_last_error(), "m = -1");

  CHECK_SUCCESS(gm_sgedot(kRows, 1, 1, &one, 1, &one, 1, &sum));
  CHECK_EQUAL(std::string(gm_last_error()), "");
  CHECK_CONTAINS(gm_last_route(), "host ");
  CHECK_EQUAL(last_certificate().tiles, 0);
}

TEST(each_status_has_its_own_words) {
  std::string seen = gm_status_string(static_cast<gm_status>(GM_DECLINED + 1));
  for (int status = GM_SUCCESS; status <= GM_DECLINED; ++status) {
    const char* words = gm_status_string(static_cast<gm_status>(status));
    CHECK(!contains(seen, words), words);
    seen += words;
  }
  CHECK_EQUAL(std::string(gm_version()), GM_VERSION);
}

}  // namespace
}  // namespace gm::test
