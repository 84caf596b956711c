// Calls on host memory that are large enough for several tiles and chunks. tests/staging has the
// failures, which a real GPU does not make to order.
#include <tuple>

#include "support/case.h"
#include "support/child.h"
#include "support/large.h"

namespace gm::test {
namespace {

// Each routine, with padded arrays of several MiB.
std::vector<Case> large_calls(Type type) {
  std::vector<Case> calls{
      {Routine::kGemm, type, 1300, 1100, 260, 1, kColumns, kN, kT, 0.7, 0},
      {Routine::kGemm, type, 90, 70, 16000, 1, kRows, kT, kN, 1, -1.3},
      {Routine::kBatch, type, 20, 17, 9, 3000, kColumns, kN, kN, 1, 0.5},
      {Routine::kGemv, type, 300000, 1, 7, 1, kColumns, kN, kN, 2, 0.5},
      {Routine::kHad, type, 900, 800, 1, 1, kColumns, kT, kN},
      {Routine::kGedot, type, 1100, 900},
      {Routine::kHerk, type, 1200, 1200, 150, 1, kColumns, kN, kN, 0.7, 0.5},
      {Routine::kHerk, type, 150, 150, 9000, 1, kColumns, kC, kN, 0.7, 0},
  };
  for (Case& call : calls) {
    call.a.padding = call.c.padding = 3;
    call.a.offset = call.b.offset = 1;
    if (call.routine == Routine::kGemv) call.b.increment = call.c.increment = -2;
  }
  return calls;
}

TEST_ALL_TYPES(the_hosts_threads_share_out_large_loops) {
  const Option backend("backend", "host");
  constexpr Type kType = kTypeOf<T>;
  Failures failures;
  for (Case call : {Case{Routine::kHad, kType, 701, 603, 1, 1, kColumns, kN, kN, 0.7, 0.5},
                    Case{Routine::kHad, kType, 701, 603, 1, 1, kRows, kC, kN},
                    Case{Routine::kHad, kType, 3, 90001, 1, 1, kColumns, kN, kT},
                    Case{Routine::kHad, kType, 90001, 3, 1, 1, kColumns, kT, kT},
                    Case{Routine::kGedotc, kType, 701, 603}, Case{Routine::kGedot, kType, 90001, 3},
                    Case{Routine::kBatch, kType, 3, 4, 2, 30001, kColumns, kN, kT, 1, 0.5},
                    Case{Routine::kBatch, kType, 701, 603, 2, 2, kColumns, kN, kN, 0, 0.5},
                    Case{Routine::kHerk, kType, 701, 701, 2, 1, kColumns, kN, kN, 0, 0.5}}) {
    for (const int64_t padding : {0, 1}) {
      call.a.padding = call.c.padding = padding;
      failures.attempt([&] { check_against_openblas(call); });
    }
  }
  failures.check_none();
}

// The smaller ones run in blocks on one thread, and some of the others into a y with gaps.
CHILD(middling_gemvs) {
  set_openblas_threads(6);
  Failures failures;
  for (const Type type : harness::kTypes) {
    const int64_t fewest = harness::is_complex(type) ? 4200 : 9300;
    for (const int64_t entries : {fewest, fewest * 7 / 5, int64_t{40000}}) {
      for (const int64_t m : {2, 15, 17, 90, 601, 3000}) {
        for (const int64_t increment : {1, 3, -2}) {
          Case call{
              Routine::kGemv, type, m, 1, ceil_div(entries, m), 1, kColumns, kN, kN, 0.7, -1.3};
          if (increment == 1) call.beta = 0;
          if (m % 2 == 0) call.alpha = 1;
          call.a.padding = 1;
          call.b.increment = increment;
          call.c.increment = increment == 3 ? 2 : 1;
          for (const auto& form : {std::pair(kColumns, kN), {kColumns, kC}, {kRows, kC}}) {
            std::tie(call.layout, call.transa) = form;
            failures.attempt([&] { check_against_openblas(call); });
          }
        }
      }
    }
  }
  failures.check_none();
}

TEST(a_gemv_of_middling_size_is_right_on_many_threads) {
  run_child("middling_gemvs", {"GPUMAT_BACKEND=host"});
}

// The crew shares these out in strips, whose last one may be a single column.
CHILD(wide_products_of_few_terms) {
  set_openblas_threads(8);
  Failures failures;
  for (const Type type : {kTypeOf<float>, kTypeOf<double>}) {
    for (const auto& [m, n, k] :
         {std::tuple(170, 4589, 9), {64, 6401, 1}, {256, 1569, 32}, {1023, 2049, 8}}) {
      for (const int transposes : {0, 1, 2, 3}) {
        Case call{Routine::kGemm,
                  type,
                  m,
                  n,
                  k,
                  1,
                  kColumns,
                  transposes < 2 ? kN : kT,
                  transposes % 2 == 0 ? kN : kT,
                  0.7,
                  transposes % 3 == 0 ? 0 : -1.3};
        call.a.padding = call.b.padding = call.c.padding = transposes;
        failures.attempt([&] { check_against_openblas(call); });
      }
    }
  }
  failures.check_none();
}

TEST(a_wide_product_of_few_terms_is_right_on_many_threads) {
  run_child("wide_products_of_few_terms", {"GPUMAT_BACKEND=host"});
}

TEST_ALL_TYPES(any_mix_of_memory_under_any_cap) {
  require_gpu();
  const Option backend("backend", "gpu");
  const std::vector<Memory> kinds = memory_kinds();
  Failures failures;
  for (Case call : large_calls(kTypeOf<T>)) {
    size_t turn = 0;
    for (const char* cap : {"", "8M", "0"}) {
      const Option scratch("scratch", cap);
      failures.attempt([&] { check_against_openblas(call.in(kinds[turn % 2])); });
      call.a.memory = kinds[++turn % kinds.size()];
      call.b.memory = kinds[(turn + 1) % kinds.size()];
      call.c.memory = kinds[(turn + 2) % kinds.size()];
      failures.attempt([&] { check_against_openblas(call); });
    }
  }
  failures.check_none();
}

TEST_EACH_TYPE(a_product_of_ten_times_the_cap_stays_on_the_gpu_and_repeats_its_bits) {
  require_gpu();
  constexpr int64_t kSize = 4001;
  const Option scratch("scratch", text(3 * kSize * kSize * sizeof(T) / 10));
  for (const Memory memory : {Memory::kOrdinary, Memory::kPinned}) {
    LargeProduct<T> product(memory, kSize, kSize, kSize);
    product.fill(Family::kNormal);
    product.run();
    CHECK_CONTAINS(gm_last_route(), "gpu ");
    const double error = product.error(product.reference());
    CHECK(error <= kErrorOnNormalData, "E = ", error);
    const std::vector<T> first = product.c();
    CHECK_SUCCESS(gm_release_memory());
    product.run();
    CHECK(product.c() == first);
  }
}

}  // namespace
}  // namespace gm::test
