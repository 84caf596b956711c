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

// Calls visit(T()) for each type that the scheme takes.
template <class Visit>
void for_each_type(Visit visit) {
  const auto with = [&](auto zero) {
    const Doing doing("type ", kTypeLetter<decltype(zero)>);
    visit(zero);
  };
  with(double{});
  with(Complex<float>{});
  with(Complex<double>{});
}

TEST(the_moduli_are_coprime) {
  for_each_type([](auto zero) {
    using M = Moduli<decltype(zero)>;
    for (int i = 0; i < M::kMost; ++i) {
      for (int j = 0; j < i; ++j) CHECK_EQUAL(std::gcd(M::at(i), M::at(j)), 1U);
    }
  });
}

template <class Integer>
std::vector<Integer> some_integers() {
  using Limits = std::numeric_limits<Integer>;
  Random random(1);
  // Each extreme follows each other.
  std::vector<Integer> values{0, 1, -1, Limits::max(), Limits::min(), Limits::min(), Limits::max()};
  values.push_back(Limits::max());
  while (values.size() < 100000)
    values.push_back(static_cast<Integer>(any_integer(random, Limits::digits)));
  return values;
}

TEST(residues_of_integers_and_sums_are_exact) {
  const std::vector<int64_t> values = some_integers<int64_t>();
  for (int index = 0; index < Moduli<double>::kMost; ++index) {
    const uint32_t p = Moduli<double>::at(index);
    const IntegerReducer<int64_t> reducer(p);
    for (const int64_t value : values)
      CHECK(reducer.residue(value) == exact_residue(value, p), value, " mod ", p);
  }
  for (uint32_t p = 89; p <= 256; ++p) {
    const Reducer reducer(p);
    for (const uint32_t sum : values) CHECK(reducer.of_sum(sum) == sum % p, sum, " mod ", p);
    for (uint32_t multiple = p; multiple < 1 << 21; multiple += p)
      CHECK(reducer.of_small(multiple) == 0 && reducer.of_small(multiple - 1) == p - 1, multiple);
  }
}

TEST_EACH_TYPE(images_of_complex_integers_are_exact) {
  using M = Moduli<Complex<T>>;
  const std::vector<Bits<T>> values = some_integers<Bits<T>>();
  for (int index = 0; index < M::kMost; ++index) {
    const uint32_t p = M::at(index);
    const __int128 root = M::root_of_minus_one(index);
    CHECK_EQUAL(exact_residue(root * root, p), p - 1);
    const ComplexReducer<Bits<T>> reducer(p, M::root_of_minus_one(index));
    for (size_t i = 1; i < values.size(); ++i) {
      const Bits<T> re = values[i - 1];
      const Bits<T> im = values[i];
      const auto [plus, minus] = reducer.images(re, im);
      CHECK(plus == exact_residue(re + root * im, p) && minus == exact_residue(re - root * im, p),
            re, " and ", im, " mod ", p);
    }
  }
}

// `turns` moves each residue by so many of its modulus, as Strassen's sums do.
template <class T, int kCount, bool kImaginary, class Turns>
double rebuilt(__int128 value, Turns turns) {
  Rebuilder<T, kCount, kImaginary> rebuilder;
  for_each_constant<kCount>([&](auto index) {
    const uint32_t p = Moduli<T>::at(index);
    const uint32_t factor = kParts<T> * (kImaginary ? Moduli<T>::root_of_minus_one(index) : 1);
    rebuilder.template add<decltype(index)::value>(
        kResidueBias + exact_residue(value % p * factor, p) + turns() * p);
  });
  return rebuilder.value();
}

template <class T, int kLevel, bool kImaginary>
void check_rebuilding() {
  constexpr int kCount = Moduli<T>::kLeast + kLevel;
  constexpr int kLeastTurns = -4;
  constexpr int kMostTurns = 3 * kParts<T> - 1;
  const Doing doing(kCount, " moduli", kImaginary ? ", imaginary part" : "");
  Random random(kCount);
  const auto any_turns = [&] {
    return kLeastTurns + static_cast<int>(random.below(kMostTurns - kLeastTurns + 1));
  };
  const double limit = std::pow(Moduli<T>::largest_norm(kLevel), 2);
  for (int round = 0; round < 20000; ++round) {
    __int128 value = any_integer(random, std::ilogb(limit));
    if (round < 3) value = static_cast<__int128>((round - 1) * limit);
    const auto nearest = static_cast<double>(value);
    const double got = rebuilt<T, kCount, kImaginary>(value, any_turns);
    const auto error = static_cast<double>(static_cast<__int128>(got) - value);
    CHECK(std::abs(error) <= 0x1.0001p-53 * std::abs(nearest), got, " for ", nearest);
    // What fits a double comes back exactly, whatever the representatives.
    const auto exactly = [&](auto turns) {
      CHECK_EQUAL((rebuilt<T, kCount, kImaginary>(static_cast<__int128>(nearest), turns)), nearest);
    };
    exactly(any_turns);
    exactly([&] { return round % 2 == 0 ? kLeastTurns : kMostTurns; });
  }
}

TEST(rebuilding_is_exact_or_rounded_once) {
  for_each_type([](auto zero) {
    using T = decltype(zero);
    for_each_constant<Moduli<T>::kLevels * kParts<T>>([](auto choice) {
      constexpr int kChoice = decltype(choice)::value;
      check_rebuilding<T, kChoice / kParts<T>, kChoice % kParts<T> == 1>();
    });
  });
}

TEST(the_largest_norm_keeps_products_and_sums_in_range) {
  for_each_type([](auto zero) {
    using M = Moduli<decltype(zero)>;
    for (int level = 0; level < M::kLevels; ++level) {
      // Rounding to integers lengthens a row by at most sqrt(k) / 2.
      const auto norm = static_cast<__int128>(M::largest_norm(level) + std::sqrt(kMostDepth));
      CHECK(2 * norm * norm < M::product(M::kLeast + level), "level ", level);
      CHECK(2 * norm <= std::numeric_limits<Bits<Real<decltype(zero)>>>::max(), "level ", level);
    }
  });
  CHECK(int64_t{255} * 255 * kMostResidueDepth <= INT32_MAX);
}

TEST(the_required_overlap_proves_the_classical_bound) {
  for_each_type([](auto zero) {
    using M = Moduli<decltype(zero)>;
    CHECK_EQUAL(M::requirements(kLeastSchemeDepth - 1).levels, 0);
    for (int depth = kLeastSchemeDepth; depth <= kMostDepth; depth += 1 + depth / 16) {
      const Requirements requirements = M::requirements(depth);
      for (int level = 0; level < requirements.levels; ++level) {
        // Each element is off by at most 1/2, and a scaled norm is at least half the largest.
        const double least_norm = M::largest_norm(level) / 2 * kMargin * kMargin;
        const double error = std::sqrt(depth) / least_norm / requirements.overlap[level] *
                             (M::kInDouble ? 0x1p53 : 0x1p24);
        CHECK(error + 1 <= depth, "k = ", depth, ", level ", level, ": ", error);
      }
    }
  });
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
      for (int term = 0; term < 4; ++term) {
        const int product = Strassen::terms(block)[term];
        if (product == kNoTerm) continue;
        sum += (term == 3 ? -1 : 1) * value(Strassen::factor(Side::kX, product), x) *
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
