// Exact integer dot products through their remainders modulo coprime bytes (Ozaki scheme II).
#pragma once
#include <utility>

#include "gpu/tensor/moduli.h"

namespace gm::gpu::tensor {

// Calls visit(std::integral_constant<int, i>) for each i below kCount.
template <int kCount, int kIndex = 0, class Visit>
GM_HOST_DEVICE void for_each_constant(Visit visit) {
  if constexpr (kIndex < kCount) {
    visit(std::integral_constant<int, kIndex>{});
    for_each_constant<kCount, kIndex + 1>(visit);
  }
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

// For each byte of a number's word, `factor` times its power of 256, modulo p. Weighted so, the
// bytes add up to a small number with the same residue as `factor` times the number.
GM_HOST_DEVICE constexpr uint32_t byte_weights(uint32_t p, int word, uint32_t factor) {
  uint32_t weights = 0;
  for (int j = 0; j < 4; ++j)
    weights |= (uint64_t{1} << 8 * (4 * word + j)) % p * factor % p << 8 * j;
  return weights;
}

// Residues in [0, p) of one modulus.
class Reducer {
 public:
  Reducer() = default;
  GM_HOST_DEVICE constexpr explicit Reducer(uint32_t p)
      : p_(static_cast<float>(p)),
        inverse_(static_cast<float>((1 + 0x1p-23) / p)),
        weights_(byte_weights(p, 0, 1)) {}

  GM_HOST_DEVICE uint32_t of_sum(uint32_t sum) const {
    return of_small(add_byte_products(sum, weights_, 0));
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

 private:
  float p_;
  float inverse_;  // never below 1 / p
  uint32_t weights_;
};

// Folds `factor` times a signed integer into a number below 2^19 with the same residue.
template <class Integer>
class Folder {
 public:
  GM_HOST_DEVICE constexpr Folder(uint32_t p, uint32_t factor)
      : low_weights_(byte_weights(p, 0, factor)),
        high_weights_(byte_weights(p, 1, factor)),
        start_(p - kOffset % p * factor % p) {}

  // A sum of folded integers must include each one's start.
  GM_HOST_DEVICE constexpr uint32_t start() const { return start_; }

  GM_HOST_DEVICE uint32_t add(Integer value, uint32_t sum) const {
    const uint64_t digits = static_cast<std::make_unsigned_t<Integer>>(value) ^ kOffset;
    sum = add_byte_products(static_cast<uint32_t>(digits), low_weights_, sum);
    if constexpr (sizeof(Integer) == sizeof(uint32_t)) return sum;
    return add_byte_products(static_cast<uint32_t>(digits >> 32), high_weights_, sum);
  }

 private:
  // With this added, an integer's bytes are unsigned digits.
  static constexpr uint64_t kOffset = uint64_t{1} << (8 * sizeof(Integer) - 1);

  uint32_t low_weights_, high_weights_, start_;
};

template <class Integer>
class IntegerReducer {
 public:
  GM_HOST_DEVICE constexpr explicit IntegerReducer(uint32_t p)
      : is_byte_(p == 256), reducer_(p), folder_(p, 1) {}

  GM_HOST_DEVICE uint32_t residue(Integer value) const {
    if (is_byte_) return static_cast<uint8_t>(value);
    return reducer_.of_small(folder_.add(value, folder_.start()));
  }

 private:
  bool is_byte_;
  Reducer reducer_;
  Folder<Integer> folder_;
};

template <class Integer>
class ComplexReducer {
 public:
  GM_HOST_DEVICE constexpr ComplexReducer(uint32_t p, uint32_t root)
      : reducer_(p),
        re_(p, 1),
        im_(p, root),
        headroom_(round_up(1U << 19, p) + 2 * (p - im_.start())) {}

  // The residues of re + root im, and of re - root im.
  GM_HOST_DEVICE std::array<uint32_t, 2> images(Integer re, Integer im) const {
    const uint32_t real = re_.add(re, re_.start() + im_.start());
    const uint32_t sum = im_.add(im, real);
    return {reducer_.of_small(sum), reducer_.of_small(2 * real - sum + headroom_)};
  }

 private:
  Reducer reducer_;
  Folder<Integer> re_, im_;
  uint32_t headroom_;  // keeps the difference positive, and turns the sign of im's start
};

// ---- From residues back to the integer, by the Chinese remainder theorem ----

// Keeps sums and differences of residues positive.
constexpr uint32_t kResidueBias = 1024;

constexpr int highest_bit(__int128 number) {
  int bit = 0;
  while (number >> bit > 1) ++bit;
  return bit;
}

// The integer is the sum of residue times weight, less a multiple of the moduli's product. Weights
// are cut into limbs so short that each limb's sum is exact in a double.
//
// For a complex T it rebuilds the real part from the sums of the two images, which are 2 re, or the
// imaginary part from their differences, which are 2 s im.
template <class T, int kCount, bool kImaginary = false>
class Rebuilder {
 public:
  GM_HOST_DEVICE Rebuilder() {
    constexpr Limbs kStart = minus_bias(std::make_integer_sequence<int, kCount>());
    sums_ = kStart;
  }

  // Takes kResidueBias plus any representative from -4p to 3p, or to 6p for a complex T, as
  // Strassen's sums are.
  template <int kIndex>
  GM_HOST_DEVICE void add(uint32_t biased_residue) {
    constexpr Limbs kWeight = cut(kWeights<kIndex>, kWeightScale);
    const auto subnormal = bit_cast<double>(uint64_t{biased_residue});
    for (int limb = 0; limb < kLimbs; ++limb) sums_[limb] += subnormal * kWeight[limb];
  }

  // Exact if the integer fits a double, and otherwise rounded once, to first order.
  GM_HOST_DEVICE double value() const {
    constexpr Limbs kProduct = cut(kRange, kSumScale);
    constexpr double kInverse = 1 / (static_cast<double>(kRange) * kSumScale);
    const double wraps = (sums_[0] * kInverse + 0x1.8p52) - 0x1.8p52;
    double high = sums_[0] - wraps * kProduct[0];
    double low = 0;
    for (int limb = 1; limb < kLimbs - 1; ++limb) {
      const double term = sums_[limb] - wraps * kProduct[limb];
      const double sum = high + term;
      low += term - (sum - high);
      high = sum;
    }
    return (high + (low + (sums_[kLimbs - 1] - wraps * kProduct[kLimbs - 1]))) * (1 / kSumScale);
  }

 private:
  // The bits of a residue, read as a double, are the residue times 2^-1074. Scaling the weights up
  // to match is free, and a conversion is not.
  static constexpr double kWeightScale = 0x1p874;
  static constexpr double kSumScale = 0x1p-200;
  static constexpr __int128 kRange = Moduli<T>::product(kCount);
  static constexpr int kWeightBits = highest_bit(kRange);
  static constexpr int kLimbs = ceil_div(kWeightBits, 39);
  static constexpr int kLimbBits = ceil_div(kWeightBits, kLimbs);
  using Limbs = std::array<double, kLimbs>;  // the most significant first

  // Modulo its own modulus it undoes the images' factor, and modulo the others it is 0. It is as
  // near to 0 as that allows.
  static GM_HOST_DEVICE constexpr __int128 weight(int index) {
    const int p = static_cast<int>(Moduli<T>::at(index));
    const __int128 others = kRange / p;
    auto factor = static_cast<int>(others % p) * kParts<T>;
    if (kImaginary) factor *= static_cast<int>(Moduli<T>::root_of_minus_one(index));
    int inverse = 1;
    while (factor * inverse % p != 1) ++inverse;
    return others * (2 * inverse > p ? inverse - p : inverse);
  }
  template <int kIndex>
  static constexpr __int128 kWeights = weight(kIndex);

  static GM_HOST_DEVICE constexpr Limbs cut(__int128 number, double scale) {
    Limbs limbs{};
    for (int limb = 0; limb < kLimbs; ++limb) {
      const __int128 unit = __int128{1} << kLimbBits * (kLimbs - 1 - limb);
      const __int128 nearest = (number + (number < 0 ? -unit : unit) / 2) / unit * unit;
      limbs[limb] = static_cast<double>(nearest) * scale;
      number -= nearest;
    }
    return limbs;
  }

  template <int... kIndex>
  static GM_HOST_DEVICE constexpr Limbs minus_bias(std::integer_sequence<int, kIndex...> /*all*/) {
    Limbs sums{};
    for (const Limbs& limbs : {cut(kWeights<kIndex>, kSumScale)...}) {
      for (int limb = 0; limb < kLimbs; ++limb) sums[limb] -= kResidueBias * limbs[limb];
    }
    return sums;
  }

  Limbs sums_;
};

}  // namespace gm::gpu::tensor
