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

// With 14 moduli E is at most 0.67 sqrt(k) / overlap, and on random data about 1.2 / overlap. This
// overlap keeps the first under k, and the second at 8.
inline Requirements residue_requirements(int depth) {
  constexpr double kOverlap = 0.15;
  Requirements requirements{depth >= kLeastSchemeDepth ? Requirements::kMostLevels : 0, {}};
  for (int level = 0; level < requirements.levels; ++level) {
    requirements.overlap[level] = static_cast<float>(kOverlap * largest_norm(kLeastModuli) /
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

// An integer plus 2^63, so that its bytes are unsigned digits.
GM_HOST_DEVICE inline uint64_t with_offset(int64_t value) {
  return static_cast<uint64_t>(value) ^ uint64_t { 1 } << 63;
}

// Residues in [0, p) of one modulus. The bytes of a number, weighted by powers of 256 modulo p, add
// up to a small number with the same residue.
class Reducer {
 public:
  Reducer() = default;
  GM_HOST_DEVICE constexpr explicit Reducer(uint32_t p)
      : p_(static_cast<float>(p)),
        inverse_(static_cast<float>((1 + 0x1p-23) / p)),
        low_weights_(byte_weights(p, 0)),
        high_weights_(byte_weights(p, 4)),
        minus_offset_(p - (uint64_t{1} << 63) % p) {}

  GM_HOST_DEVICE uint32_t of_sum(uint32_t sum) const {
    return of_small(add_byte_products(sum, low_weights_, 0));
  }

  // Of the integer that was given to with_offset().
  GM_HOST_DEVICE uint32_t of_integer(uint64_t offset_value) const {
    const auto low = static_cast<uint32_t>(offset_value);
    const auto high = static_cast<uint32_t>(offset_value >> 32);
    if (p_ == 256) return low % 256;
    return of_small(add_byte_products(high, high_weights_,
                                      add_byte_products(low, low_weights_, minus_offset_)));
  }

 private:
  static GM_HOST_DEVICE constexpr uint32_t byte_weights(uint32_t p, int first) {
    uint32_t weights = 0;
    for (int j = 0; j < 4; ++j) weights |= (uint64_t{1} << 8 * (first + j)) % p << 8 * j;
    return weights;
  }

  // For x < 2^21. On the GPU, the bits of x are read as a subnormal float: the float units are
  // twice as wide as the integer multiplier, which the byte products keep busy.
  GM_HOST_DEVICE uint32_t of_small(uint32_t x) const {
#ifdef __CUDA_ARCH__
    const float quotient = __fmul_rz(__uint_as_float(x), inverse_);
    return __float_as_uint(__fmaf_rn(quotient, -p_, __uint_as_float(x)));
#else
    return x - static_cast<uint32_t>(x * double{inverse_}) * static_cast<uint32_t>(p_);
#endif
  }

  float p_;
  float inverse_;  // never below 1 / p
  uint32_t low_weights_, high_weights_, minus_offset_;
};

// ---- From residues back to the integer, by the Chinese remainder theorem ----

// Keeps sums and differences of residues positive.
constexpr uint32_t kResidueBias = 1024;

// The integer is the sum of residue times weight, less a multiple of the moduli's product. Weights
// are cut into parts so short that each part's sum is exact in a double.
template <int kCount>
class Rebuilder {
 public:
  GM_HOST_DEVICE Rebuilder() {
    constexpr Parts kStart = minus_bias();
    sums_ = kStart;
  }

  // Takes kResidueBias plus any representative from -3p to 3p, as Strassen's sums are.
  template <int kIndex>
  GM_HOST_DEVICE void add(uint32_t biased_residue) {
    constexpr Parts kWeight = cut(weight(kIndex), kWeightScale);
    const auto subnormal = bit_cast<double>(uint64_t{biased_residue});
    for (int part = 0; part < kParts; ++part) sums_[part] += subnormal * kWeight[part];
  }

  // Exact if the integer fits a double, and otherwise rounded once, to first order.
  GM_HOST_DEVICE double value() const {
    constexpr Parts kProduct = cut(product_of_moduli(kCount), kSumScale);
    constexpr double kInverse = 1 / (static_cast<double>(product_of_moduli(kCount)) * kSumScale);
    const double wraps = (sums_[0] * kInverse + 0x1.8p52) - 0x1.8p52;
    double high = sums_[0] - wraps * kProduct[0];
    double low = 0;
    for (int part = 1; part < kParts - 1; ++part) {
      const double term = sums_[part] - wraps * kProduct[part];
      const double sum = high + term;
      low += term - (sum - high);
      high = sum;
    }
    return (high + (low + (sums_[kParts - 1] - wraps * kProduct[kParts - 1]))) * (1 / kSumScale);
  }

 private:
  // The bits of a residue, read as a double, are the residue times 2^-1074. Scaling the weights up
  // to match is free, and a conversion is not.
  static constexpr double kWeightScale = 0x1p874;
  static constexpr double kSumScale = 0x1p-200;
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

  static GM_HOST_DEVICE constexpr Parts cut(__int128 number, double scale) {
    Parts parts{};
    for (int part = 0; part < kParts; ++part) {
      const __int128 unit = __int128{1} << kPartBits * (kParts - 1 - part);
      const __int128 nearest = (number + (number < 0 ? -unit : unit) / 2) / unit * unit;
      parts[part] = static_cast<double>(nearest) * scale;
      number -= nearest;
    }
    return parts;
  }

  static GM_HOST_DEVICE constexpr Parts minus_bias() {
    Parts sums{};
    for (int index = 0; index < kCount; ++index) {
      const Parts parts = cut(weight(index), kSumScale);
      for (int part = 0; part < kParts; ++part) sums[part] -= kResidueBias * parts[part];
    }
    return sums;
  }

  Parts sums_;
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
