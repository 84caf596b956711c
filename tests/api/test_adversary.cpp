// A search for data that passes the certificate and then has a large error.
#include <cmath>

#include "support/large.h"

namespace gm::test {
namespace {

constexpr int64_t kSide = 128;  // one cell, so the scheme computes all of C or none

// Every term is positive, and each row repeats a few values, so no rounding errors cancel. Where
// one operand is large the other is tiny, except in a few shared terms that make the overlap.
struct Recipe {
  int shared_terms;
  int shared_drop;  // each is 2^-shared_drop
  int tiny_drop;
  int a_period;  // of the other terms, A is the large one in one of so many
  uint64_t seed;

  Recipe mutated(harness::Random& random, int k, int digits) const {
    const auto moved = [&](int value, int least, int most) {
      const int reach = random.below(4) == 0 ? most : 2;
      return random.below(2) == 0 ? value : std::clamp(value + random.within(reach), least, most);
    };
    return {moved(shared_terms, 1, k), moved(shared_drop, 0, 12), moved(tiny_drop, 0, digits + 20),
            moved(a_period, 1, 64), random.bits()};
  }

  // Writes one row of A or column of B.
  template <class T>
  void fill(bool of_a, int64_t line, int k, T* first, int64_t step) const {
    harness::Random random = harness::Random(seed).at(of_a ? 1 : 0).at(line);
    // Just above a power of two, an error is largest relative to the value.
    const auto value = [&](int drop) {
      return static_cast<T>(std::ldexp(1 + random.uniform() / (line % 2 == 0 ? 1 : 512), -drop));
    };
    const T shared = value(shared_drop);
    const T large = value(0);
    const T tiny = value(tiny_drop);
    for (int l = 0; l < k; ++l) {
      const bool is_shared = l * shared_terms % k < shared_terms;
      first[l * step] = is_shared ? shared : (l % a_period == 0) == of_a ? large : tiny;
    }
  }
};

// E, or 0 if the data was refused.
template <class T>
double error_if_certified(LargeProduct<T>& product, const Recipe& recipe, int k) {
  std::vector<T> a(kSide * k);
  std::vector<T> b(kSide * k);
  for (int64_t line = 0; line < kSide; ++line) {
    recipe.fill(true, line, k, &a[line], kSide);
    recipe.fill(false, line, k, &b[line * k], 1);
  }
  product.set(a, b);
  product.multiply();
  return last_certificate().refused > 0 ? 0
                                        : product.error(product.reference(harness::kAllEntries));
}

TEST_EACH_TYPE(certified_data_keeps_the_proved_bound) {
  require_hopper();
  const Option option("kernel", schemes_for<T>().front());
  const int rounds = switched_on("GPUMAT_TEST_SLOW") ? 600 : 60;
  for (const int k : {64, 97, 256, 1200}) {
    // The bounds of docs/accuracy.md, which are within the classical k + 2.
    const double bound = sizeof(T) == sizeof(float) ? 32 + ceil_div(k, 32) : 1 + 4.5 * std::sqrt(k);
    LargeProduct<T> product(Memory::kDevice, kSide, kSide, k);
    harness::Random random(k);
    Recipe worst{k / 2, 0, 8, 2, 0};
    double largest = 0;
    int certified = 0;
    for (int round = 0; round < rounds; ++round) {
      const Recipe recipe = worst.mutated(random, k, std::numeric_limits<T>::digits);
      const double error = error_if_certified(product, recipe, k);
      CHECK(error <= bound, "E = ", error, " for the recipe ", recipe.shared_terms, ", ",
            recipe.shared_drop, ", ", recipe.tiny_drop, ", ", recipe.a_period, ", ", recipe.seed);
      certified += error > 0 ? 1 : 0;
      if (error > 0.97 * largest) worst = recipe;
      largest = std::max(largest, error);
    }
    CHECK(certified > rounds / 10, certified, " were certified");
    note(text(schemes_for<T>().front(), ", k = ", k, ": the largest E found is ", largest, " of ",
              bound));
  }
}

TEST(constant_doubles_get_a_fifteenth_modulus) {
  require_hopper();
  const Option option("kernel", "int8-residue");
  LargeProduct<double> product(Memory::kDevice, kSide, kSide, 32768);
  product.fill(Family::kConstant);
  product.run();
  CHECK_EQUAL(last_certificate().moduli, 15);
  CHECK(product.error(product.reference()) <= 12);
}

}  // namespace
}  // namespace gm::test
