// Exact integer dot products through their remainders modulo coprime bytes (Ozaki scheme II).
#pragma once
#include "gpu/tensor/certificate.h"

namespace gm::gpu::tensor {

constexpr int kLeastModuli = 14;  // level 0 of the certificate
constexpr int kMostModuli = kLeastModuli + Requirements::kMostLevels - 1;
// So many products of two bytes fit an int.
constexpr int kMostResidueDepth = 32768;

GM_HOST_DEVICE constexpr uint32_t modulus(int index) {
  constexpr std::array<uint32_t, kMostModuli> kModuli{256, 255, 253, 251, 247, 241, 239, 233,
                                                      229, 227, 223, 217, 211, 199, 197, 193};
  return kModuli[index];
}

GM_HOST_DEVICE constexpr __int128 product_of_moduli(int count) {
  __int128 product = 1;
  for (int index = 0; index < count; ++index) product *= modulus(index);
  return product;
}

// Rows are scaled to at most this norm. Their dot products then stay clear of half the product of
// the moduli, and Strassen's sums of two elements fit 64 bits.
inline double largest_norm(int count) {
  return std::min(std::sqrt(static_cast<double>(product_of_moduli(count)) / 2), 0x1p62) * kMargin;
}

// With 14 moduli the error is at most 0.67 sqrt(k) / overlap, which the second term keeps under k,
// and on random data about 1.2 / overlap, which the first keeps under 8.
inline Requirements residue_requirements(int depth, int most_moduli) {
  const double overlap = std::max(0.15, 0.7 / std::sqrt(depth));
  Requirements requirements{depth >= kLeastSchemeDepth ? most_moduli - kLeastModuli + 1 : 0, {}};
  for (int level = 0; level < requirements.levels; ++level) {
    requirements.overlap[level] = static_cast<float>(overlap * largest_norm(kLeastModuli) /
                                                     largest_norm(kLeastModuli + level));
  }
  return requirements;
}

// ---- From an integer to its residues ----

// sum + the dot product of the four bytes of a and b.
GM_HOST_DEVICE inline uint32_t add_byte_products(uint32_t a, uint32_t b, uint32_t sum) {
#ifdef __CUDA_ARCH__
  return __dp4a(a, b, sum);
#else
  for (int shift = 0; shift < 32; shift += 8) sum += (a >> shift & 255) * (b >> shift & 255);
  return sum;
#endif
}

// x mod p for x < 2^21. On the GPU, the bits of x are read as a subnormal float: the float units
// are twice as wide as the integer multiplier, which the byte products keep busy.
template <uint32_t kP>
GM_HOST_DEVICE uint32_t small_remainder(uint32_t x) {
  constexpr auto kInverse = static_cast<float>((1 + 0x1p-23) / kP);  // never below 1 / p
#ifdef __CUDA_ARCH__
  const float quotient = __fmul_rz(__uint_as_float(x), kInverse);
  return __float_as_uint(__fmaf_rn(quotient, -float{kP}, __uint_as_float(x)));
#else
  return x - static_cast<uint32_t>(x * double{kInverse}) * kP;
#endif
}

// 256^j mod p for four j from `first`, one in each byte.
GM_HOST_DEVICE constexpr uint32_t byte_weights(uint32_t p, int first) {
  uint32_t weights = 0;
  for (int j = 0; j < 4; ++j) weights |= (uint64_t{1} << 8 * (first + j)) % p << 8 * j;
  return weights;
}

// An integer plus 2^63, so that its bytes are unsigned digits.
GM_HOST_DEVICE inline uint64_t with_offset(int64_t value) {
  return static_cast<uint64_t>(value) ^ uint64_t { 1 } << 63;
}

// The low byte of the result is the residue, in [0, p), of the integer that was given an offset.
template <int kIndex>
GM_HOST_DEVICE uint32_t residue(uint64_t offset_value) {
  constexpr uint32_t kP = modulus(kIndex);
  constexpr uint32_t kLowWeights = byte_weights(kP, 0);
  constexpr uint32_t kHighWeights = byte_weights(kP, 4);
  constexpr uint32_t kMinusOffset = kP - (uint64_t{1} << 63) % kP;
  const auto low = static_cast<uint32_t>(offset_value);
  const auto high = static_cast<uint32_t>(offset_value >> 32);
  return kP == 256 ? low
                   : small_remainder<kP>(add_byte_products(
                         high, kHighWeights, add_byte_products(low, kLowWeights, kMinusOffset)));
}

// ---- From a sum of products of residues to a residue ----

struct Reducer {
  uint32_t p, reciprocal;

  static Reducer of(int index) { return {modulus(index), UINT32_MAX / modulus(index) + 1}; }

  // The estimated quotient is right or one too large, and then the remainder wraps around.
  GM_HOST_DEVICE uint32_t operator()(uint32_t sum) const {
    const auto quotient = static_cast<uint32_t>(uint64_t{sum} * reciprocal >> 32);
    const uint32_t remainder = sum - quotient * p;
    return std::min(remainder, remainder + p);
  }
};

// ---- From residues back to the integer, by the Chinese remainder theorem ----

// Keeps sums and differences of residues positive.
constexpr uint32_t kResidueBias = 1024;

// The integer is the sum of residue times weight, less a multiple of the moduli's product. Weights
// are cut into parts so short that each part's sum is exact in a double.
template <int kCount>
class Rebuilder {
 public:
  // Takes kResidueBias plus any representative from -3p to 3p, as Strassen's sums are.
  template <int kIndex>
  GM_HOST_DEVICE void add(uint32_t biased_residue) {
    constexpr Parts kWeight = cut(weight(kIndex));
    // Quicker than a conversion: the integer is placed in the low bits of 2^52.
    const double value =
        bit_cast<double>(0x4330000000000000 | biased_residue) - (0x1p52 + kResidueBias);
    for (int part = 0; part < kParts; ++part) sums_[part] += value * kWeight[part];
  }

  // Exact if the integer fits a double, and otherwise rounded once, to first order.
  GM_HOST_DEVICE double value() const {
    constexpr Parts kProduct = cut(product_of_moduli(kCount));
    constexpr double kInverse = 1 / static_cast<double>(product_of_moduli(kCount));
    const double wraps = (sums_[0] * kInverse + 0x1.8p52) - 0x1.8p52;
    double high = sums_[0] - wraps * kProduct[0];
    double low = 0;
    for (int part = 1; part < kParts - 1; ++part) {
      const double term = sums_[part] - wraps * kProduct[part];
      const double sum = high + term;
      low += term - (sum - high);
      high = sum;
    }
    return high + (low + (sums_[kParts - 1] - wraps * kProduct[kParts - 1]));
  }

 private:
  static constexpr int kParts = kCount <= 15 ? 3 : 4;
  static constexpr int kPartBits = kCount <= 15 ? 39 : 32;
  using Parts = std::array<double, kParts>;  // the most significant first

  // 1 modulo its own modulus, 0 modulo the others, and as near to 0 as that allows.
  static GM_HOST_DEVICE constexpr __int128 weight(int index) {
    const int p = static_cast<int>(modulus(index));
    const __int128 others = product_of_moduli(kCount) / p;
    int inverse = 1;
    while (others % p * inverse % p != 1) ++inverse;
    return others * (2 * inverse > p ? inverse - p : inverse);
  }

  static GM_HOST_DEVICE constexpr Parts cut(__int128 number) {
    Parts parts{};
    for (int part = 0; part < kParts; ++part) {
      const __int128 unit = __int128{1} << kPartBits * (kParts - 1 - part);
      const __int128 nearest = (number + (number < 0 ? -unit : unit) / 2) / unit * unit;
      parts[part] = static_cast<double>(nearest);
      number -= nearest;
    }
    return parts;
  }

  Parts sums_{};
};

// Calls visit(std::integral_constant<int, i>) for each i below kCount.
template <int kCount, int kIndex = 0, class Visit>
GM_HOST_DEVICE void for_each_constant(Visit visit) {
  if constexpr (kIndex < kCount) {
    visit(std::integral_constant<int, kIndex>{});
    for_each_constant<kCount, kIndex + 1>(visit);
  }
}

}  // namespace gm::gpu::tensor
