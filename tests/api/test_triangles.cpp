// syrk and herk where a tensor-core kernel cuts C into tiles and blocks, some of them refused.
#include "support/case.h"
#include "support/large.h"

namespace gm::test {
namespace {

// Each triangle, transpose and layout, and a gemm of A with itself, which has the same operands.
std::vector<Case> products_with_own_transpose(Type type, int64_t n, int64_t k) {
  std::vector<Case> calls{
      {Routine::kSyrk, type, n, n, k, 1, kColumns, kN, kN, {0.7, 0.2}, {-1.3, 0.4}},
      {Routine::kHerk, type, n, n, k, 1, kColumns, kC, kN, 0.7, -1.3},
      {Routine::kHerk, type, n, n, k, 1, kRows, kN},
      {Routine::kGemm, type, n, n, k, 1, kColumns, kN, kC}};
  calls[1].uplo = GM_UPPER;
  calls[1].a.padding = calls[1].c.padding = 3;
  calls[3].b_is_a = true;
  for (Case& call : calls) call.in(Memory::kDevice);
  return calls;
}

// Gives `check` each of those on each scheme.
template <class T, class Check>
void on_each_scheme(int64_t n, int64_t k, Failures& failures, Check check) {
  for (const std::string& kernel : schemes_for<T>()) {
    const Option option("kernel", kernel);
    for (const Case& call : products_with_own_transpose(kTypeOf<T>, n, k)) {
      failures.attempt([&] {
        check(call);
        CHECK(last_kernel() == kernel, describe(call), " ran on ", gm_last_route());
      });
    }
  }
}

TEST_ALL_TYPES(flawed_rows_are_refused_and_still_right) {
  require_hopper();
  Failures failures;
  for (const Flaw flaw : {Flaw::kNan, Flaw::kOneTerm}) {
    on_each_scheme<T>(kIsComplex<T> ? 650 : 900, 140, failures, [&](Case call) {
      call.flaw = flaw;
      check_against_openblas(call);
      const gm_certificate certificate = last_certificate();
      CHECK(certificate.refused > 0 && certificate.refused < certificate.tiles, describe(call),
            ": ", certificate.refused, " of ", certificate.tiles);
    });
  }
  failures.check_none();
}

TEST_ALL_TYPES(a_triangle_runs_in_blocks_under_a_scratch_cap) {
  require_hopper();
  Failures failures;
  // For each type, room for blocks but not for the whole. fp16-split needs 13M at the least.
  constexpr std::array kCaps{"14M", "8M", "20M", "32M"};
  const Option scratch("scratch", kCaps[static_cast<int>(kTypeOf<T>)]);
  // Were it large enough to beat cuBLAS whole but not in blocks, cuBLAS would get it.
  const int64_t k = std::is_same_v<T, Complex<float>> ? 300 : 500;
  on_each_scheme<T>(600, k, failures, check_against_openblas);
  failures.check_none();
}

TEST_ALL_TYPES(a_triangle_needs_no_scratch) {
  require_gpu();
  const Option scratch("scratch", "0");
  const Option kernel("kernel", schemes_for<T>()[0]);
  for (const Case& call : products_with_own_transpose(kTypeOf<T>, 150, 140)) {
    check_against_openblas(call);
  }
}

}  // namespace
}  // namespace gm::test
