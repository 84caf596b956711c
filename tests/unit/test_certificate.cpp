// The certificate's bounds, against sums in long double.
#include <vector>

#include "gpu/tensor/certificate.h"
#include "harness/family.h"
#include "support/test.h"

namespace gm::test {
namespace {

using namespace gpu::tensor;
using harness::Family;
using harness::Random;

// As the survey does it: slab by slab in several tallies, which are then merged.
template <class T>
RowFacts<T> survey(const std::vector<T>& row) {
  constexpr size_t kSlab = 16;
  std::array<Tally<T>, 3> tallies{Tally<T>::empty(), Tally<T>::empty(), Tally<T>::empty()};
  for (size_t first = 0; first < row.size(); first += kSlab) {
    T slab[kSlab] = {};
    std::copy_n(&row[first], std::min(kSlab, row.size() - first), slab);
    tallies[first / kSlab % tallies.size()].add(slab);
  }
  tallies[0].merge(tallies[1]);
  tallies[0].merge(tallies[2]);
  return facts_of(tallies[0], static_cast<int>(row.size()));
}

template <class T>
long double absolute_dot(const std::vector<T>& x, const std::vector<T>& y) {
  long double sum = 0;
  for (size_t l = 0; l < x.size(); ++l) sum += std::abs(static_cast<long double>(x[l]) * y[l]);
  return sum;
}

template <class T>
std::vector<T> row_of(Family family, harness::Operand operand, int depth, int seed) {
  const harness::Generator<T> generator{family, operand, depth, Random(seed)};
  std::vector<T> row(depth);
  for (int l = 0; l < depth; ++l) row[l] = generator(int64_t{7} * seed, l);
  return row;
}

struct Bounds {
  double exact, first, second;
};

// None if either row is unfit or zero.
template <class T>
std::optional<Bounds> bounds_of(Family family, int depth, int seed) {
  const std::vector<T> x = row_of<T>(family, harness::Operand::kA, depth, seed);
  const std::vector<T> y = row_of<T>(family, harness::Operand::kB, depth, seed);
  const RowFacts<T> x_facts = survey(x);
  const RowFacts<T> y_facts = survey(y);
  if (x_facts.norm == 0 || y_facts.norm == 0) return std::nullopt;
  const long double x_norm = std::sqrt(absolute_dot(x, x));
  CHECK(x_norm <= x_facts.norm && x_facts.norm * kMargin * kMargin <= x_norm);
  float bytes = 0;
  T largest = 0;
  for (int l = 0; l < depth; ++l) {
    bytes +=
        static_cast<float>(magnitude_byte(x[l], x_facts.gain) * magnitude_byte(y[l], y_facts.gain));
    largest = std::max(largest, std::abs(x[l]));
  }
  CHECK(x_facts.largest <= largest && largest < 2 * x_facts.largest);
  return Bounds{static_cast<double>(absolute_dot(x, y) / x_norm / std::sqrt(absolute_dot(y, y))),
                overlap_from_cosines(x_facts.cosine, y_facts.cosine),
                bytes * x_facts.weight * y_facts.weight};
}

TEST_EACH_TYPE(neither_bound_exceeds_the_overlap) {
  int checked = 0;
  for (size_t family = 0; family < harness::kFamilyNames.size(); ++family) {
    for (int seed = 0; seed < 60; ++seed) {
      const Doing doing(harness::kFamilyNames[family], ", seed ", seed);
      const auto bounds = bounds_of<T>(static_cast<Family>(family), 64 + seed * seed, seed);
      if (!bounds) continue;
      CHECK(bounds->first <= bounds->exact, bounds->first, " > ", bounds->exact);
      CHECK(bounds->second <= bounds->exact, bounds->second, " > ", bounds->exact);
      ++checked;
    }
  }
  CHECK(checked > 1000, checked);
}

TEST_EACH_TYPE(the_bounds_are_close_enough_to_be_of_use) {
  CHECK(bounds_of<T>(Family::kNormal, 4096, 1)->first > 0.2);
  for (const Family family : {Family::kRelu, Family::kSparseTenth, Family::kPhi1}) {
    const Bounds bounds = *bounds_of<T>(family, 4096, 1);
    CHECK(bounds.second > 0.8 * bounds.exact, harness::family_name(family));
  }
}

TEST_EACH_TYPE(scales_from_the_first_terms_serve_the_rows_that_they_foretell) {
  int foretold = 0;
  int others = 0;
  for (size_t family = 0; family < harness::kFamilyNames.size(); ++family) {
    for (int seed = 0; seed < 30; ++seed) {
      const Doing doing(harness::kFamilyNames[family], ", seed ", seed);
      std::vector<T> row = row_of<T>(static_cast<Family>(family), harness::Operand::kA, 2000, seed);
      row.back() = std::ldexp(row.back(), seed / 3);
      const RowFacts<T> first = survey(std::vector(row.begin(), row.begin() + 256));
      const RowFacts<T> whole = survey(row);
      if (whole.norm == 0) continue;
      ++(foretells(first, whole) ? foretold : others);
      const RowFacts<T> facts = foretells(first, whole) ? as_scaled_by(first, whole) : whole;
      const long double norm = std::sqrt(absolute_dot(row, row));
      CHECK(facts.largest <= facts.unit && facts.unit <= norm);
      CHECK(facts.weight * facts.gain * norm <= 1 && facts.weight * facts.gain * norm > 0.99);
    }
  }
  CHECK(foretold > 100 && others > 100, foretold, " and ", others);
}

TEST_EACH_TYPE(special_rows_are_unfit) {
  using Limits = std::numeric_limits<T>;
  const auto cosine = [](T most, T one) {
    std::vector<T> row(100, most);
    row[37] = one;
    return survey(row).cosine;
  };
  CHECK(cosine(1, 1) > 0.99);
  CHECK(cosine(1, Limits::denorm_min()) > 0.99);
  CHECK_EQUAL(cosine(0, 0), 1);
  CHECK_EQUAL(cosine(0, 1), kUnfit);
  CHECK_EQUAL(cosine(1, Limits::quiet_NaN()), kUnfit);
  CHECK_EQUAL(cosine(1, -Limits::infinity()), kUnfit);
  CHECK_EQUAL(cosine(1, Limits::max()), kUnfit);
  CHECK_EQUAL(cosine(Limits::denorm_min(), 0), kUnfit);
}

TEST_EACH_TYPE(the_largest_shift_fills_the_limit) {
  Random random(3);
  for (int round = 0; round < 10000; ++round) {
    const auto size = static_cast<T>(std::ldexp(random.uniform(), random.within(60)));
    const auto limit = round % 2 == 0 ? 4 * size : static_cast<T>(1e6 * random.uniform());
    const T scaled = size * power_of_two<T>(largest_shift(size, limit));
    CHECK(scaled <= limit && 2 * scaled > limit, size, " and ", limit);
  }
}

TEST(the_cheapest_level_that_is_proved_is_chosen) {
  const Requirements three{3, {0.5F, 0.25F, 0.125F}};
  CHECK_EQUAL(three.cheapest_level(0.5F), 0);
  CHECK_EQUAL(three.cheapest_level(0.4F), 1);
  CHECK_EQUAL(three.cheapest_level(0.125F), 2);
  CHECK_EQUAL(three.cheapest_level(0.1F), Requirements::kRefused);
  CHECK_EQUAL(three.cheapest_level(NAN), Requirements::kRefused);
  CHECK_EQUAL(fp16_requirements(kLeastSchemeDepth - 1).cheapest_level(1), Requirements::kRefused);
}

}  // namespace
}  // namespace gm::test
