// The error E of small products on each family of data, on every route.
#include "support/large.h"

namespace gm::test {
namespace {

TEST_ALL_TYPES_ON_EVERY_ROUTE(small_products_are_within_the_classical_bound) {
  // Between them these shapes reach the kernels for small, thin and long products. Complex
  // types have none of their own for the last three.
  constexpr std::array<int64_t, 3> kShapes[]{
      {37, 29, 130}, {9, 7, 2}, {300, 3, 5}, {3, 2, 700}, {70, 1, 90}};
  for (size_t shape = 0; shape < (kIsComplex<T> ? 2 : std::size(kShapes)); ++shape) {
    const auto [m, n, k] = kShapes[shape];
    LargeProduct<T> product(nearest_memory(), m, n, k);
    for_each_family([&, depth = k](Family family) {
      product.fill(family);
      const auto exact = product.reference(harness::kAllEntries);
      product.run();
      check_error<T>(family, depth, product.error(exact));
    });
  }
}

}  // namespace
}  // namespace gm::test
