// The remainder arithmetic of the INT8 scheme, against 128-bit integers.
#include <numeric>
#include <vector>

#include "gpu/tensor/residues.h"
#include "gpu/tensor/strassen.h"
#include "harness/random.h"
#include "support/test.h"

namespace gm::test {
namespace {

using namespace gpu::tensor;
using harness::Random;

uint32_t exact_residue(__int128 value, uint32_t p) {
  return static_cast<uint32_t>((value % p + p) % p);
}

// Of any length up to `bits`, with either sign.
__int128 any_integer(Random& random, int bits) {
  const auto wide = static_cast<unsigned __int128>(random.bits()) << 64 | random.bits();
  const auto magnitude = static_cast<__int128>(wide >> (127 - random.below(bits)));
  return random.below(2) == 0 ? magnitude : -magnitude;
}

TEST(the_moduli_are_coprime) {
  for (int i = 0; i < kMostModuli; ++i) {
    for (int j = 0; j < i; ++j) CHECK_EQUAL(std::gcd(modulus(i), modulus(j)), 1U);
  }
}

TEST(residues_of_integers_and_sums_are_exact) {
  Random random(1);
  for (int index = 0; index < kMostModuli; ++index) {
    const uint32_t p = modulus(index);
    const Reducer reducer(p);
    std::vector<int64_t> values{0, 1, -1, INT64_MAX, INT64_MIN, UINT32_MAX};
    while (values.size() < 100000) values.push_back(static_cast<int64_t>(any_integer(random, 63)));
    for (const int64_t value : values) {
      CHECK(reducer.of_integer(with_offset(value)) == exact_residue(value, p), value, " mod ", p);
      const auto sum = static_cast<uint32_t>(value);
      CHECK(reducer.of_sum(sum) == sum % p, sum, " mod ", p);
    }
  }
}

// `turns` moves each residue by so many of its modulus, as Strassen's sums do.
template <int kCount, class Turns>
double rebuilt(__int128 value, Turns turns) {
  Rebuilder<kCount> rebuilder;
  for_each_constant<kCount>([&](auto index) {
    const uint32_t p = modulus(index);
    rebuilder.template add<decltype(index)::value>(kResidueBias + exact_residue(value, p) +
                                                   turns() * p);
  });
  return rebuilder.value();
}

template <int kCount>
void check_rebuilding() {
  const Doing doing(kCount, " moduli");
  Random random(kCount);
  const auto any_turns = [&] { return static_cast<int>(random.below(6)) - 3; };
  const double limit = largest_norm(kCount) * largest_norm(kCount);
  for (int round = 0; round < 20000; ++round) {
    __int128 value = any_integer(random, std::ilogb(limit));
    if (round < 3) value = static_cast<__int128>((round - 1) * limit);
    const auto nearest = static_cast<double>(value);
    const double got = rebuilt<kCount>(value, any_turns);
    const auto error = static_cast<double>(static_cast<__int128>(got) - value);
    CHECK(std::abs(error) <= 0x1.0001p-53 * std::abs(nearest), got, " for ", nearest);
    // What fits a double comes back exactly, whatever the representatives.
    const auto fits = static_cast<__int128>(nearest);
    CHECK_EQUAL(rebuilt<kCount>(fits, any_turns), nearest);
    CHECK_EQUAL(rebuilt<kCount>(fits, [&] { return round % 2 == 0 ? -3 : 2; }), nearest);
  }
}

TEST(rebuilding_is_exact_or_rounded_once) {
  for_each_constant<Requirements::kMostLevels>(
      [](auto level) { check_rebuilding<kLeastModuli + decltype(level)::value>(); });
}

TEST(the_largest_norm_keeps_products_and_sums_in_range) {
  for (int count = kLeastModuli; count <= kMostModuli; ++count) {
    // Rounding to integers lengthens a row by at most sqrt(k) / 2.
    const auto norm = static_cast<__int128>(largest_norm(count) + std::sqrt(kMostDepth));
    CHECK(2 * norm * norm < product_of_moduli(count), count, " moduli");
    CHECK(2 * norm <= INT64_MAX, count, " moduli");
  }
  CHECK(int64_t{255} * 255 * kMostResidueDepth <= INT32_MAX);
}

TEST(the_required_overlap_proves_the_classical_bound) {
  CHECK_EQUAL(residue_requirements(kLeastSchemeDepth - 1).levels, 0);
  for (int depth = kLeastSchemeDepth; depth <= kMostDepth; depth += 1 + depth / 16) {
    const Requirements requirements = residue_requirements(depth);
    for (int level = 0; level < requirements.levels; ++level) {
      // Each element is off by at most 1/2, and a scaled norm is at least half the largest.
      const double least_norm = largest_norm(kLeastModuli + level) / 2 * kMargin * kMargin;
      const double error = std::sqrt(depth) / least_norm / requirements.overlap[level] * 0x1p53;
      CHECK(error + 1 <= depth, "k = ", depth, ", level ", level, ": ", error);
    }
  }
}

TEST(strassens_seven_products_make_the_four_blocks) {
  Random random(2);
  for (int round = 0; round < 100; ++round) {
    std::array<int, 4> x{};
    std::array<int, 4> y{};
    for (int& block : x) block = random.within(1000);
    for (int& block : y) block = random.within(1000);
    const auto value = [](const Factor& factor, const std::array<int, 4>& blocks) {
      return blocks[factor.first] + factor.sign * blocks[factor.second];
    };
    for (int block = 0; block < 4; ++block) {
      int sum = 0;
      for (int product = 0; product < Strassen::kProducts; ++product) {
        sum += Strassen::sign(block, product) * value(Strassen::factor(Side::kX, product), x) *
               value(Strassen::factor(Side::kY, product), y);
      }
      const int row = block / 2 * 2;
      const int column = block % 2 * 2;
      CHECK_EQUAL(sum, x[row] * y[column] + x[row + 1] * y[column + 1]);
    }
  }
}

}  // namespace
}  // namespace gm::test
