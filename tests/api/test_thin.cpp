// Thin products that are too large for the random calls. Only these get the tiles, patches and
// splits that are tuned for bandwidth.
#include "support/case.h"
#include "support/library.h"
#include "support/memory.h"

namespace gm::test {
namespace {

struct Sizes {
  int64_t m, n, k, batch = 1;
};

// Each is just over 12 MiB in float, and ends in a partial tile.
constexpr Sizes kThinSizes[]{
    {600001, 3, 3},   {220003, 7, 8},     {16, 100003, 16},   {76001, 21, 21},  {32, 50001, 32},
    {28001, 16, 100}, {3, 3, 600001},     {9, 1, 330001},     {50001, 1, 64},   {31, 32, 51001},
    {1801, 4, 1799},  {1800, 16, 1800},   {1799, 1801, 3},    {1800, 1800, 16}, {3, 3, 3, 120001},
    {4, 4, 4, 70001}, {16, 16, 16, 4201}, {31, 29, 32, 1201}, {5, 3, 50001, 9},
};

// `variant` decides which shapes are transposed, are unaligned, or read C.
void check_thin_products(Type type, int variant) {
  Failures failures;
  for (const Sizes& s : kThinSizes) {
    Case call{s.batch > 1 ? Routine::kBatch : Routine::kGemm, type, s.m, s.n, s.k, s.batch};
    ++variant;
    call.transa = variant % 2 == 0 ? kN : kT;
    call.transb = variant % 4 < 2 ? kN : kT;
    if (variant % 3 == 0) call.a = call.b = call.c = {Memory::kDevice, 1, 1};
    if (variant % 5 < 2) call.beta = -1.3;
    failures.attempt([&] { check_against_openblas(call.in(Memory::kDevice)); });
  }
  failures.check_none();
}

TEST_EACH_TYPE(large_thin_products_are_right) {
  require_gpu();
  for (const int variant : {0, 1}) check_thin_products(kTypeOf<T>, variant);
}

TEST_EACH_TYPE(long_sums_are_right_without_scratch) {
  require_gpu();
  const Option no_scratch("scratch", "0");
  const Type type = kTypeOf<T>;
  for (Case call :
       {Case{Routine::kGemm, type, 3, 3, 300001}, Case{Routine::kGemm, type, 31, 32, 20001},
        Case{Routine::kGemv, type, 9, 1, 200001}, Case{Routine::kGedot, type, 999, 1001}}) {
    check_against_openblas(call.in(Memory::kDevice));
  }
}

}  // namespace
}  // namespace gm::test
