// The small examples that users ask about, on every route and in every kind of memory.
#include <numeric>

#include "support/array.h"
#include "support/library.h"

namespace gm::test {
namespace {

template <class T>
std::vector<T> counting(int first, int last) {
  std::vector<T> values(last - first + 1);
  std::iota(values.begin(), values.end(), first);
  return values;
}

TEST_ON_EVERY_ROUTE(a_row_major_product_that_is_not_square) {
  for (const Memory memory : memory_kinds()) {
    const Array<T> a(memory, counting<T>(11, 16));
    const Array<T> b(memory, counting<T>(11, 22));
    const Array<T> c(memory, 8, kPoison<T>);
    CHECK_SUCCESS(gemm<T>(kRows, kN, kN, 2, 4, 3, 1, a.data(), 3, b.data(), 4, 0, c.data(), 4));
    c.check_holds({548, 584, 620, 656, 683, 728, 773, 818});
  }
}

TEST_ON_EVERY_ROUTE(every_row_against_every_row) {
  for (const Memory memory : memory_kinds()) {
    const Array<T> x(memory, counting<T>(1, 10));
    const Array<T> y(memory, {0, 0, 1, 1});
    const Array<T> c(memory, 10, kPoison<T>);
    CHECK_SUCCESS(gemm<T>(kRows, kN, kT, 5, 2, 2, 1, x.data(), 2, y.data(), 2, 0, c.data(), 2));
    c.check_holds({0, 3, 0, 7, 0, 11, 0, 15, 0, 19});
  }
}

TEST_ON_EVERY_ROUTE(a_column_major_matrix_times_a_vector) {
  for (const Memory memory : memory_kinds()) {
    const Array<T> a(memory, counting<T>(1, 12));
    const Array<T> x(memory, counting<T>(1, 4));
    const Array<T> y(memory, 3, kPoison<T>);
    CHECK_SUCCESS(gemv<T>(kColumns, kN, 3, 4, 1, a.data(), 3, x.data(), 1, 0, y.data(), 1));
    y.check_holds({70, 80, 90});
  }
}

TEST_ON_EVERY_ROUTE(product_or_elementwise_product) {
  for (const Memory memory : memory_kinds()) {
    const Array<T> a(memory, {2, 2, 3, 3});
    const Array<T> c(memory, 4, kPoison<T>);
    CHECK_SUCCESS(gemm<T>(kRows, kN, kN, 2, 2, 2, 1, a.data(), 2, a.data(), 2, 0, c.data(), 2));
    c.check_holds({10, 10, 15, 15});
    CHECK_SUCCESS(had<T>(kRows, kN, kN, 2, 2, 1, a.data(), 2, a.data(), 2, 0, c.data(), 2));
    c.check_holds({4, 4, 9, 9});
    for (const Memory results_memory : memory_kinds()) {
      const Array<T> result(results_memory, 1, kPoison<T>);
      CHECK_SUCCESS(gedot<T>(kRows, 2, 2, a.data(), 2, a.data(), 2, result.data()));
      result.check_all(26);
    }
  }
}

TEST_ON_EVERY_ROUTE(one_dot_product_for_each_column) {
  for (const Memory memory : memory_kinds()) {
    const Array<T> a(memory, counting<T>(1, 12));
    const Array<T> b(memory, counting<T>(2, 13));
    const Array<T> sums(memory, 4, kPoison<T>);
    CHECK_SUCCESS(gemm_batch<T>(kColumns, kT, kN, 1, 1, 3, 1, a.data(), 3, 3, b.data(), 3, 3, 0,
                                sums.data(), 1, 1, 4));
    sums.check_holds({20, 92, 218, 398});
  }
}

}  // namespace
}  // namespace gm::test
