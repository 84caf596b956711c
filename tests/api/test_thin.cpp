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

// Each is just over 12 MiB in float, and ends in a partial tile. Wider types get less of the
// longest size.
constexpr Sizes kThinSizes[]{
    {600001, 3, 3},   {220003, 7, 8},     {16, 100003, 16},   {76001, 21, 21},  {32, 50001, 32},
    {28001, 16, 100}, {3, 3, 600001},     {9, 1, 330001},     {50001, 1, 64},   {31, 32, 51001},
    {1801, 4, 1799},  {1800, 16, 1800},   {1799, 1801, 3},    {1800, 1800, 16}, {3, 3, 3, 120001},
    {4, 4, 4, 70001}, {16, 16, 16, 4201}, {31, 29, 32, 1201}, {5, 3, 50001, 9}, {134, 24001, 13},
    {301, 11003, 7},  {10501, 7, 301},    {1801, 23, 1799},   {30, 2001, 1703}, {131, 9, 23003},
};

// `variant` decides which shapes are transposed, are unaligned, or read C.
template <class T>
void check_thin_products(int variant) {
  Failures failures;
  for (Sizes s : kThinSizes) {
    int64_t* longest =
        std::max({&s.m, &s.n, &s.k, &s.batch}, [](auto* x, auto* y) { return *x < *y; });
    *longest = *longest / (int64_t{sizeof(T)} / 4) | 1;
    Case call{s.batch > 1 ? Routine::kBatch : Routine::kGemm, kTypeOf<T>, s.m, s.n, s.k, s.batch};
    ++variant;
    call.transa = variant % 2 == 0 ? kN : kT;
    call.transb = variant % 4 < 2 ? kN : kT;
    if (variant % 3 == 0) call.a = call.b = call.c = {Memory::kDevice, 1, 1};
    if (variant % 5 < 2) call.beta = -1.3;
    failures.attempt([&] { check_against_openblas(call.in(Memory::kDevice)); });
  }
  failures.check_none();
}

TEST_ALL_TYPES(large_thin_products_are_right) {
  require_gpu();
  check_thin_products<T>(sizeof(Real<T>) == sizeof(float) ? 0 : 1);
  if (!kIsComplex<T>) check_thin_products<T>(sizeof(T) == sizeof(float) ? 1 : 2);
}

// The lanes that have no row must agree with the one that has, or the warp would never meet again.
TEST_ALL_TYPES(one_row_of_any_alignment_is_right_in_few_columns) {
  require_hopper();
  const Option kernel("kernel", "few-columns");
  for (const int64_t k : {1, 2, 5, 168, 4099}) {
    for (const int offset : {0, 1, 3}) {
      Case call{Routine::kGemm, kTypeOf<T>, 1, 1, k};
      call.transa = kT;
      call.a = {Memory::kDevice, offset, 1};
      check_against_openblas(call.in(Memory::kDevice));
    }
  }
}

TEST_EACH_TYPE(long_sums_are_right_without_scratch) {
  require_gpu();
  const Option no_scratch("scratch", "0");
  const Type type = kTypeOf<T>;
  for (Case call :
       {Case{Routine::kGemm, type, 3, 3, 300001}, Case{Routine::kGemm, type, 31, 32, 20001},
        Case{Routine::kGemm, type, 201, 7, 20001}, Case{Routine::kSyrk, type, 9, 9, 30001},
        Case{Routine::kGemv, type, 9, 1, 200001}, Case{Routine::kGedot, type, 999, 1001}}) {
    check_against_openblas(call.in(Memory::kDevice));
  }
}

}  // namespace
}  // namespace gm::test
