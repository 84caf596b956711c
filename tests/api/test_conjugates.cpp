// Every small form of a complex call. A size of 1 lets a matrix count as either layout, and BLAS
// conjugates only what it transposes, so these are where a conjugate can get lost.
#include "support/case.h"
#include "support/library.h"
#include "support/memory.h"

namespace gm::test {
namespace {

template <class Value, class Set>
void vary(std::vector<Case>& calls, std::initializer_list<Value> values, Set set) {
  std::vector<Case> varied;
  for (const Case& call : calls) {
    for (const Value value : values) set(varied.emplace_back(call), value);
  }
  calls = std::move(varied);
}

std::vector<Case> every_form(Routine routine) {
  const bool is_gemv = routine == Routine::kGemv;
  std::vector<Case> calls{{routine, Type::kComplexFloat}};
  calls[0].alpha = {0.7, 0.2};
  calls[0].beta = {-1.3, 0.4};
  vary(calls, {kColumns, kRows}, [](Case& call, gm_layout layout) { call.layout = layout; });
  vary(calls, {kN, kC}, [](Case& call, gm_transpose op) { call.transa = op; });
  vary(calls, {1, 3}, [&](Case& call, int m) { call.m = m; });
  if (routine != Routine::kHad) vary(calls, {1, 4}, [](Case& call, int k) { call.k = k; });
  if (is_gemv) {
    vary(calls, {1, 2, -1}, [](Case& call, int step) { call.b.increment = step; });
    vary(calls, {1, 2, -1}, [](Case& call, int step) { call.c.increment = step; });
    return calls;
  }
  vary(calls, {0, 1},
       [](Case& call, int spare) { call.a.padding = call.b.padding = call.c.padding = spare; });
  if (is_rank_update(routine)) {
    vary(calls, {GM_LOWER, GM_UPPER}, [](Case& call, gm_uplo uplo) { call.uplo = uplo; });
    for (Case& call : calls) call.n = call.m;
  } else {
    vary(calls, {kN, kC}, [](Case& call, gm_transpose op) { call.transb = op; });
    vary(calls, {1, 2}, [](Case& call, int n) { call.n = n; });
  }
  return calls;
}

void check_every_form(const char* option_name, const char* value, Memory memory) {
  const Option option(option_name, value);
  Failures failures;
  for (const Routine routine :
       {Routine::kGemm, Routine::kGemv, Routine::kHad, Routine::kSyrk, Routine::kHerk}) {
    for (Case& call : every_form(routine)) {
      failures.attempt([&] { check_against_openblas(call.in(memory)); });
    }
  }
  failures.check_none();
}

TEST(through_openblas) { check_every_form("backend", "host", Memory::kOrdinary); }
TEST(in_the_hosts_loops) { check_every_form("kernel", "loop", Memory::kOrdinary); }

TEST(through_cublas) {
  require_gpu();
  check_every_form("backend", "cublas", Memory::kDevice);
}

TEST(staged_from_the_host) {
  require_gpu();
  check_every_form("backend", "gpu", Memory::kOrdinary);
}

TEST(as_real_products) {
  require_hopper();
  check_every_form("kernel", "fp64-tiles", Memory::kDevice);
}

}  // namespace
}  // namespace gm::test
