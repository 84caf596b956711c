// The moduli of the INT8 scheme for each element type, and the precision that they give.
#pragma once
#include "core/element.h"
#include "gpu/tensor/certificate.h"

namespace gm::gpu::tensor {

// So many products of two bytes fit an int.
constexpr int kMostResidueDepth = 32768;

// Level 0 of the certificate uses the first kLeast, and each further level one more.
//
// For complex types, -1 has a square root s modulo each. So re + s im and re - s im are two images
// of a number that multiply on their own, and a complex product costs two real ones.
template <class T>
struct Moduli {
  static constexpr bool kInDouble = sizeof(Real<T>) == sizeof(double);
  static constexpr int kLeast = least_moduli(kInDouble, kIsComplex<T>);
  // Eight moduli already hold all that 32-bit integers can.
  static constexpr int kLevels = kInDouble ? Requirements::kMostLevels : 2;
  static constexpr int kMost = kLeast + kLevels - 1;

  static GM_HOST_DEVICE constexpr uint32_t at(int index) {
    constexpr std::array<uint32_t, 16> kAny{256, 255, 253, 251, 247, 241, 239, 233,
                                            229, 227, 223, 217, 211, 199, 197, 193};
    constexpr std::array<uint32_t, 17> kWithRoot{241, 233, 229, 221, 205, 197, 193, 181, 173,
                                                 157, 149, 137, 113, 109, 101, 97,  89};
    return kIsComplex<T> ? kWithRoot[index] : kAny[index];
  }

  static GM_HOST_DEVICE constexpr uint32_t root_of_minus_one(int index) {
    uint32_t root = 1;
    while ((root * root + 1) % at(index) != 0) ++root;
    return root;
  }

  static GM_HOST_DEVICE constexpr __int128 product(int count) {
    __int128 product = 1;
    for (int index = 0; index < count; ++index) product *= at(index);
    return product;
  }

  // Rows are scaled to at most this norm. Their dot products then stay clear of half the product of
  // the moduli, and Strassen's sums of two elements fit an integer as wide as an element's part.
  static double largest_norm(int level) {
    constexpr double kQuarterRange = kInDouble ? 0x1p62 : 0x1p30;
    const auto range = static_cast<double>(product(kLeast + level));
    return std::min(std::sqrt(range / 2), kQuarterRange) * kMargin;
  }

  // With L the largest norm, E is at most 2 sqrt(k) / (u L overlap), and on random data about
  // 3.6 / (u L overlap). These overlaps keep the first under k, and the second at 8.
  static Requirements requirements(int depth) {
    constexpr double kRoundoff = std::numeric_limits<Real<T>>::epsilon() / 2;
    Requirements requirements{depth >= kLeastSchemeDepth ? kLevels : 0, {}};
    for (int level = 0; level < requirements.levels; ++level) {
      requirements.overlap[level] = static_cast<float>(0.45 / (kRoundoff * largest_norm(level)));
    }
    return requirements;
  }
};

}  // namespace gm::gpu::tensor
