// The element types as values, for calls that are written down as data.
#pragma once
#include <array>
#include <cmath>
#include <cstdint>

#include "core/element.h"

namespace gm::harness {

enum class Type : uint8_t { kFloat, kDouble, kComplexFloat, kComplexDouble };
inline constexpr std::array kTypes{Type::kFloat, Type::kDouble, Type::kComplexFloat,
                                   Type::kComplexDouble};
inline constexpr std::array kTypeNames{"float", "double", "complex-float", "complex-double"};

template <class T>
constexpr Type kTypeOf =
    kTypes[(kIsComplex<T> ? 2 : 0) + (std::is_same_v<Real<T>, double> ? 1 : 0)];

constexpr bool is_complex(Type type) { return type >= Type::kComplexFloat; }
constexpr bool is_double(Type type) {
  return type == Type::kDouble || type == Type::kComplexDouble;
}
constexpr char letter_of(Type type) { return "sdcz"[static_cast<int>(type)]; }

// Calls `visit` with a zero of that type.
template <class Visit>
auto with_type(Type type, Visit visit) {
  switch (type) {
    case Type::kFloat: return visit(float{});
    case Type::kDouble: return visit(double{});
    case Type::kComplexFloat: return visit(Complex<float>{});
    case Type::kComplexDouble: break;
  }
  return visit(Complex<double>{});
}

// The nearest T. A real one drops the imaginary part.
template <class T>
constexpr T rounded_to(Complex<double> x) {
  if constexpr (kIsComplex<T>) {
    return T(x);
  } else {
    return static_cast<T>(x.re);
  }
}

// The classical bound on the error E of a sum of products, to first order.
constexpr int64_t classical_bound(Type type, int64_t terms) {
  return is_complex(type) ? 2 * terms + 8 : terms + 2;
}
// The same, with its terms of higher order.
inline double error_bound(Type type, int64_t terms) {
  const double unit = is_double(type) ? 0x1p-53 : 0x1p-24;
  return std::expm1(static_cast<double>(classical_bound(type, terms)) * unit) / unit;
}

}  // namespace gm::harness
