// Every accuracy figure rests on the harness, so E is checked against errors of known size.
#include <cmath>
#include <limits>
#include <vector>

#include "harness/buffer.h"
#include "harness/data.h"
#include "harness/reference.h"
#include "support/memory.h"
#include "support/test.h"

namespace gm::test {
namespace {

using harness::Family;
using harness::Reference;

// E of `computed`, as the result of 2 (x . y) + 3 c.
template <class T>
double error_of(Memory memory, const std::vector<T>& x, const std::vector<T>& y, T c, T computed) {
  std::vector<T> all = x;
  all.insert(all.end(), y.begin(), y.end());
  all.insert(all.end(), {c, computed});
  const harness::Buffer buffer(memory, all.size() * sizeof(T));
  T* data = buffer.as<T>();
  copy(memory, data, all.data(), buffer.bytes());
  const auto k = static_cast<int64_t>(x.size());
  const Product<T> p{
      {2, {data, 1, k, 1, 1}, {data + k, k, 1, 1, 1}, 3, {data + 2 * k, 1, 1, 1, 1}}};
  return Reference(memory, p).error(memory, {data + 2 * k + 1, 1, 1, 1, 1});
}

TEST_EACH_TYPE(measures_errors_of_known_size) {
  constexpr T kStep = std::numeric_limits<T>::epsilon();
  for (const Memory memory : memory_kinds()) {
    const Doing doing(name_of(memory));
    // The result is 4, from terms whose sizes sum to 16.
    CHECK_EQUAL(error_of<T>(memory, {1, 2}, {3, 1}, -2, 4), 0);
    CHECK_EQUAL(error_of<T>(memory, {1, 2}, {3, 1}, -2, 4 + 40 * kStep), 5);
    // The exact result, -2 kStep^2, is lost in the type's own arithmetic.
    CHECK_EQUAL(error_of<T>(memory, {1 + kStep, 1}, {1 - kStep, -1}, 0, -2 * kStep * kStep), 0);
    CHECK(error_of<T>(memory, {1 + kStep, 1}, {1 - kStep, -1}, 0, 0) > 0);
    CHECK(std::isinf(error_of<T>(memory, {1, 2}, {3, 1}, 0, NAN)));
    CHECK(std::isinf(error_of<T>(memory, {1, 0}, {0, 1}, 0, std::numeric_limits<T>::denorm_min())));
  }
}

TEST(measures_complex_errors_in_modulus) {
  using T = Complex<float>;
  constexpr float kStep = std::numeric_limits<float>::epsilon();
  for (const Memory memory : memory_kinds()) {
    const Doing doing(name_of(memory));
    // The result is 2 (3 + 4i) i + 3 (2) = -2 + 6i, from terms whose sizes sum to 16.
    CHECK_EQUAL(error_of<T>(memory, {{3, 4}}, {{0, 1}}, 2, {-2, 6}), 0);
    CHECK_EQUAL(error_of<T>(memory, {{3, 4}}, {{0, 1}}, 2, {-2 + 24 * kStep, 6 - 32 * kStep}), 5);
    CHECK(std::isinf(error_of<T>(memory, {{3, 4}}, {{0, 1}}, 2, {-2, NAN})));
  }
}

TEST(samples_of_a_triangle_stay_in_it) {
  for (const int64_t count : {64, 100 * 100}) {
    const harness::Sample sample{100, 100, 1, count, Region::upper(false)};
    for (int64_t index = 0; index < count; ++index) CHECK(sample[index].i <= sample[index].j);
  }
}

TEST(samples_reach_every_edge) {
  const harness::Sample sample{1000, 2000, 3, 64};
  std::array<int, 4> edges{};
  for (int64_t index = 0; index < sample.count; ++index) {
    const auto [item, i, j] = sample[index];
    CHECK(item >= 0 && item < 3 && i >= 0 && i < 1000 && j >= 0 && j < 2000);
    const std::array on_edge{i == 0, i == 999, j == 0, j == 1999};
    for (size_t edge = 0; edge < edges.size(); ++edge) edges[edge] += on_edge[edge] ? 1 : 0;
  }
  for (const int count : edges) CHECK(count >= 8, count);
}

TEST_EACH_TYPE(data_depends_on_neither_layout_nor_memory) {
  constexpr int64_t kRows = 37, kCols = 50, kLd = 53;
  const Memory memory = nearest_memory();
  const harness::Buffer buffer(memory, kRows * kLd * sizeof(T));
  for (size_t index = 0; index < harness::kFamilyNames.size(); ++index) {
    for (const auto operand : {harness::Operand::kA, harness::Operand::kB}) {
      const Doing doing(harness::kFamilyNames[index]);
      std::vector<T> by_columns(kRows * kCols);
      std::vector<T> by_rows(kRows * kLd, -7);
      const auto family = static_cast<Family>(index);
      harness::fill<T>(Memory::kOrdinary, family, operand, 5,
                       {by_columns.data(), kRows, kCols, 1, kRows});
      copy(memory, buffer.as<T>(), by_rows.data(), buffer.bytes());
      harness::fill<T>(memory, family, operand, 5, {buffer.as<T>(), kRows, kCols, kLd, 1});
      copy(memory, by_rows.data(), buffer.as<T>(), buffer.bytes());
      for (int64_t place = 0; place < kRows * kLd; ++place) {
        const T expected = place % kLd < kCols ? by_columns[place % kLd * kRows + place / kLd] : -7;
        // A GPU's logarithm and cosine may differ from the host's in their last bits.
        const double allowed = memory == Memory::kOrdinary ? 0 : 1e-6 * std::abs(expected) + 1e-15;
        CHECK(std::abs(by_rows[place] - expected) <= allowed, by_rows[place], " for ", expected);
      }
    }
  }
}

}  // namespace
}  // namespace gm::test
