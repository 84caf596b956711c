// Exponents and powers of two, straight from the bits of a float or double.
#pragma once
#include <cstring>
#include <limits>
#include <type_traits>

#include "core/element.h"

namespace gm::gpu::tensor {

template <class To, class From>
GM_HOST_DEVICE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

template <class T>
using Bits = std::conditional_t<sizeof(T) == sizeof(int32_t), int32_t, int64_t>;
template <class T>
constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;
template <class T>
constexpr int kExponentBias = std::numeric_limits<T>::max_exponent - 1;

// The real numbers in an element.
template <class T>
constexpr int kParts = kIsComplex<T> ? 2 : 1;

// `exponent` must be that of a normal number.
template <class T>
GM_HOST_DEVICE T power_of_two(int exponent) {
  return bit_cast<T>(static_cast<Bits<T>>(exponent + kExponentBias<T>) << kFractionBits<T>);
}

// The top 32 bits of |x|. They order numbers by exponent, with Inf and NaN above all others.
template <class T>
GM_HOST_DEVICE int top_bits(T x) {
  return static_cast<int>(bit_cast<Bits<T>>(x) >> (8 * sizeof(T) - 32)) & 0x7fffffff;
}

template <class T>
GM_HOST_DEVICE int exponent_in(int top) {
  return (top >> (kFractionBits<T> % 32)) - kExponentBias<T>;
}

// The largest s with size * 2^s <= limit, for positive normal numbers. If size has the larger
// fraction, the subtraction borrows from the exponent.
template <class T>
GM_HOST_DEVICE int largest_shift(T size, T limit) {
  return static_cast<int>((bit_cast<Bits<T>>(limit) - bit_cast<Bits<T>>(size)) >> kFractionBits<T>);
}

}  // namespace gm::gpu::tensor
