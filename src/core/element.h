// The element types: float, double, and complex numbers of each.
#pragma once
#include <ostream>
#include <type_traits>

#include "core/portable.h"

namespace gm {

// Laid out like C's and Fortran's. Unlike std::complex it works in kernels, and multiplies by the
// plain formula, as BLAS does.
template <class R>
struct Complex {
  R re, im;

  Complex() = default;
  GM_HOST_DEVICE constexpr Complex(R real, R imaginary = 0) : re(real), im(imaginary) {}
  template <class Other>
  GM_HOST_DEVICE constexpr explicit Complex(const Complex<Other>& other)
      : re(static_cast<R>(other.re)), im(static_cast<R>(other.im)) {}

  friend GM_HOST_DEVICE constexpr bool operator==(Complex x, Complex y) {
    return x.re == y.re && x.im == y.im;
  }
  friend GM_HOST_DEVICE constexpr bool operator!=(Complex x, Complex y) { return !(x == y); }
  friend GM_HOST_DEVICE constexpr Complex operator+(Complex x, Complex y) {
    return {x.re + y.re, x.im + y.im};
  }
  friend GM_HOST_DEVICE constexpr Complex operator-(Complex x, Complex y) {
    return {x.re - y.re, x.im - y.im};
  }
  friend GM_HOST_DEVICE constexpr Complex operator*(Complex x, Complex y) {
    return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
  }
  GM_HOST_DEVICE constexpr Complex& operator+=(Complex y) { return *this = *this + y; }
  GM_HOST_DEVICE constexpr Complex& operator*=(Complex y) { return *this = *this * y; }
  friend std::ostream& operator<<(std::ostream& out, Complex x) {
    return out << '(' << x.re << ", " << x.im << ')';
  }
};

template <class T>
struct ElementTraits {
  using Real = T;
  using Wide = double;
  static constexpr char kLetter = sizeof(T) == sizeof(float) ? 's' : 'd';
};
template <class R>
struct ElementTraits<Complex<R>> {
  using Real = R;
  using Wide = Complex<double>;
  static constexpr char kLetter = sizeof(R) == sizeof(float) ? 'c' : 'z';
};

template <class T>
using Real = typename ElementTraits<std::remove_const_t<T>>::Real;
// The type of the same kind in double precision.
template <class T>
using Wide = typename ElementTraits<std::remove_const_t<T>>::Wide;
template <class T>
constexpr bool kIsComplex = sizeof(T) != sizeof(Real<T>);
// In the names of BLAS routines.
template <class T>
constexpr char kTypeLetter = ElementTraits<T>::kLetter;

template <class T>
GM_HOST_DEVICE constexpr Real<T> real_part(T x) {
  if constexpr (kIsComplex<T>) {
    return x.re;
  } else {
    return x;
  }
}

template <class T>
GM_HOST_DEVICE constexpr Real<T> imaginary_part([[maybe_unused]] T x) {
  if constexpr (kIsComplex<T>) {
    return x.im;
  } else {
    return 0;
  }
}

// scalar * x. A real scalar scales each part on its own, so that 1 changes nothing, and an Inf or
// NaN in one part stays out of the other.
template <class T>
GM_HOST_DEVICE constexpr T times(T scalar, T x) {
  if constexpr (kIsComplex<T>) {
    if (scalar.im == 0) return {scalar.re * x.re, scalar.re * x.im};
  }
  return scalar * x;
}

template <class T>
GM_HOST_DEVICE constexpr T conjugate_if([[maybe_unused]] bool wanted, T x) {
  if constexpr (kIsComplex<T>) x.im = wanted ? -x.im : x.im;
  return x;
}

}  // namespace gm

// These apply a macro to each element type, for explicit instantiations.
#define GM_FOR_EACH_REAL_TYPE(apply) apply(float) apply(double)
#define GM_FOR_EACH_TYPE(apply) \
  GM_FOR_EACH_REAL_TYPE(apply) apply(Complex<float>) apply(Complex<double>)
