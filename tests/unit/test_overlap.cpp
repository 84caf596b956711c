// The check for shared elements, against a comparison of every element's address.
#include <random>
#include <set>

#include "core/overlap.h"
#include "support/test.h"

namespace gm::test {
namespace {

std::set<const float*> elements_of(const View<const float>& view) {
  std::set<const float*> all;
  for (int64_t index = 0; index < view.size(); ++index) {
    all.insert(&view(index % view.rows, index / view.rows));
  }
  return all;
}

TEST(is_never_false_and_is_complete_for_equal_lds) {
  const std::vector<float> array(200);
  std::mt19937_64 engine(1);
  const auto up_to = [&](int64_t most) { return 1 + static_cast<int64_t>(engine() % most); };
  const auto any_block = [&](int64_t ld) {
    const View<const float> block{&array[up_to(30)], up_to(ld), up_to(5), 1, ld};
    return up_to(2) == 1 ? block : block.transposed();
  };
  for (int round = 0; round < 20000; ++round) {
    const int64_t x_ld = up_to(8);
    const int64_t y_ld = round % 2 == 0 ? x_ld : up_to(8);
    const View<const float> x = any_block(x_ld);
    const View<const float> y = any_block(y_ld);
    std::set<const float*> both = elements_of(x);
    both.merge(elements_of(y));
    const bool shared = static_cast<int64_t>(both.size()) < x.size() + y.size();
    const bool found = share_an_element(x, y);
    const bool must_be_found = shared && (x_ld == y_ld || x.data == y.data);
    CHECK(found ? shared : !must_be_found, "found = ", found, " for ", x.rows, " x ", x.cols,
          " steps ", x.row_step, ", ", x.col_step, " and ", y.rows, " x ", y.cols, " steps ",
          y.row_step, ", ", y.col_step, ", which is ", y.data - x.data, " further on");
  }
}

TEST(a_repeated_column_reaches_no_further_than_itself) {
  const std::vector<float> array(20);
  const View<const float> repeated{&array[4], 4, 3, 1, 0};
  for (const View<const float>& x : {repeated, repeated.transposed()}) {
    for (int first = 0; first < 12; ++first) {
      const View<const float> y{&array[first], 2, 2, 1, 2};
      CHECK_EQUAL(share_an_element(x, y), first > 0 && first < 8);
    }
  }
}

}  // namespace
}  // namespace gm::test
