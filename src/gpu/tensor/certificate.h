// The arithmetic of the check that decides where a scheme may run. docs/accuracy.md has the proofs.
//
// An entry is the dot product of two rows, x and y. A scheme's error in it, relative to |x|.|y|,
// depends on their overlap (|x|.|y|) / (||x|| ||y||). The check finds lower bounds on the overlap.
#pragma once
#include <algorithm>
#include <array>
#include <cmath>

#include "core/tensor_cost.h"
#include "gpu/tensor/bits.h"

namespace gm::gpu::tensor {

// Up to this k, float sums are good to 2^-13 and the sums of sampled magnitudes fit an int.
constexpr int kMostDepth = 1 << 17;
// Covers the rounding errors of the check itself.
constexpr float kMargin = 1 - 0x1p-10F;
// A product with an identity or permutation must be exact, which no scheme is.
constexpr int kLeastNonzeros = 2;
// If each row's largest exponent is in this range, undoing the scales one by one cannot overflow.
template <class T>
constexpr int kExponentRange = sizeof(T) == sizeof(float) ? 80 : 900;

// The cosine of a row that no scheme may touch.
constexpr float kUnfit = -1;

// Statistics of part of a row. The sums are in units of 2^exponent, so they cannot overflow.
template <class T>
struct alignas(16) Tally {
  int exponent;  // of the largest element, or just below kExponentRange
  int nonzeros;
  float sum, squares;

  static GM_HOST_DEVICE Tally empty() { return {-kExponentRange<T> - 1, 0, 0, 0}; }

  template <int kCount>
  GM_HOST_DEVICE void add(const T (&values)[kCount]) {
    int top = 0;
    for (const T value : values) top = std::max(top, top_bits(value));
    Tally part = empty();
    part.exponent = std::clamp(exponent_in<T>(top), part.exponent, -part.exponent);
    const T scale = power_of_two<T>(-part.exponent);
    for (const T value : values) {
      const auto magnitude = static_cast<float>(std::abs(value) * scale);
      part.nonzeros += value != 0 ? 1 : 0;
      part.sum += magnitude;
      part.squares += magnitude * magnitude;
    }
    merge(part);
  }

  GM_HOST_DEVICE void merge(const Tally& other) {
    const int top = std::max(exponent, other.exponent);
    // A part that is 2^60 times smaller changes no bit, and its square is still a float.
    const auto mine = power_of_two<float>(std::max(exponent - top, -60));
    const auto theirs = power_of_two<float>(std::max(other.exponent - top, -60));
    exponent = top;
    nonzeros += other.nonzeros;
    sum = sum * mine + other.sum * theirs;
    squares = squares * mine * mine + other.squares * theirs * theirs;
  }
};

// What is known about a whole row. An unfit or zero row has a largest, unit, norm and gain of 0.
template <class T>
struct RowFacts {
  T largest;     // its largest magnitude, rounded down to a power of two
  T unit;        // a power of two from `largest` up to its 2-norm, by which FP16 halves are scaled
  T norm;        // an upper bound on its 2-norm
  float cosine;  // a lower bound on the cosine between its magnitudes and (1, ..., 1)
  T gain;        // turns its magnitudes into bytes: see magnitude_byte()
  float weight;  // at most 1 / (gain * norm); infinite for a zero row, which needs no overlap
};

template <class T>
GM_HOST_DEVICE RowFacts<T> facts_of(const Tally<T>& row, int depth) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  if (row.nonzeros == 0) return {0, 0, 0, 1, 0, kInfinity};
  if (row.nonzeros < kLeastNonzeros || std::abs(row.exponent) > kExponentRange<T>) {
    return {0, 0, 0, kUnfit, 0, 0};
  }
  const float norm = std::sqrt(row.squares) / kMargin;
  // A typical nonzero becomes 32, so that small ones still count and few saturate.
  const float norm_in_bytes = 32 * std::sqrt(static_cast<float>(row.nonzeros));
  const T largest = power_of_two<T>(row.exponent);
  const int headroom = std::max(0, exponent_in<float>(top_bits(norm * kMargin * kMargin)));
  return {largest,
          largest * power_of_two<T>(headroom),
          largest * norm,
          row.sum / (norm * std::sqrt(static_cast<float>(depth))),
          power_of_two<T>(-row.exponent) * (norm_in_bytes / norm),
          kMargin / norm_in_bytes};
}

// The survey scales a row by the facts of its first terms, so that it need read the row only once.
// This tells whether that was as good: no half overflowed, and the bytes are about as large.
template <class T>
GM_HOST_DEVICE bool foretells(const RowFacts<T>& first, const RowFacts<T>& whole) {
  return whole.norm == 0 || (whole.largest <= first.unit && first.gain < 2 * whole.gain &&
                             whole.gain < 2 * first.gain);
}

// The facts of a whole row that was scaled by those of the first terms, which foretold them.
template <class T>
GM_HOST_DEVICE RowFacts<T> as_scaled_by(const RowFacts<T>& first, RowFacts<T> whole) {
  if (whole.norm == 0) return whole;
  whole.weight *= static_cast<float>(whole.gain / first.gain);
  whole.unit = first.unit;
  whole.gain = first.gain;
  return whole;
}

// The first bound: two rows are no further apart than the sum of their angles to (1, ..., 1).
GM_HOST_DEVICE inline float overlap_from_cosines(float x, float y) {
  return x * y - std::sqrt((1 - x * x) * (1 - y * y)) - (1 - kMargin) / 256;
}

// The second bound: the dot product of two rows' bytes, over any part of k, times their weights.
template <class T>
GM_HOST_DEVICE uint32_t magnitude_byte(T value, T gain) {
  return static_cast<uint32_t>(std::fmin(static_cast<float>(std::abs(value) * gain), 255.0F));
}

// The bytes are taken from one slab of k in so many: all of a short k, a quarter of a long one.
GM_HOST_DEVICE inline int sample_stride(int depth) {
  if (depth <= 512) return 1;
  return depth <= 1024 ? 2 : 4;
}

// A scheme has one or more levels of precision, and each needs some overlap.
struct Requirements {
  static constexpr int kMostLevels = 3;
  static constexpr int kRefused = kMostLevels;

  int levels;
  std::array<float, kMostLevels> overlap;  // falling

  // Between rows of nearly constant magnitude, all rounding errors may have one sign. They get the
  // second level if there is one.
  GM_HOST_DEVICE bool wants_more_for_constants(float first_bound) const {
    return levels > 1 && first_bound > 0.99F;
  }

  GM_HOST_DEVICE int cheapest_level(float proved) const {
    int cheapest = kRefused;
    for (int level = kMostLevels - 1; level >= 0; --level) {
      if (level < levels && proved >= overlap[level]) cheapest = level;
    }
    return cheapest;
  }
};

// Halves lose bits of elements far below their row's largest. This overlap keeps that loss under
// 4 u |x|.|y|.
inline Requirements fp16_requirements(int depth) {
  return {depth >= kLeastSchemeDepth ? 1 : 0, {0x1p-16F * std::sqrt(static_cast<float>(depth))}};
}

}  // namespace gm::gpu::tensor
