// The kinds of data on which accuracy is measured, as functions of an element's position.
#pragma once
#include <array>
#include <limits>

#include "core/element.h"
#include "harness/random.h"

namespace gm::harness {

// Where a comment names only A, B is normal. U is uniform in (0, 1), and N is normal.
enum class Family : uint8_t {
  kNormal,
  kUniform,   // in (-1, 1)
  kPositive,  // in (0, 1)
  kConstant,  // all 1/3, so that rounding errors do not cancel
  kPhiHalf,   // (U - 0.5) exp(phi N)
  kPhi1,
  kPhi2,
  kPhi4,
  kRelu,         // A is max(N, 0)
  kSparseTenth,  // 10% of A is not zero
  kSparseThousandth,
  kTriangular,      // A is lower triangular
  kGaussianKernel,  // A is exp(-d^2 / 2 sigma^2) between random points on a line
  kScaled,          // rows of A and columns of B are scaled, so that C spans all exponents
  kScaledRows,      // the rows of A alone span all exponents
  kScaledK,         // A D times B / D, for a diagonal D
  kRotated,         // the same, with D rotated by i in row i and column i
  kDisjoint,        // half the pairs of a row and a column share no non-zero
  kInverse,         // B is the inverse of A, so nearly every sum cancels
  kSubnormal,       // A is subnormal, and B is large
  kNearOverflow,    // A reaches the largest finite value, and B is small
  kIntegers,        // from -8 to 8
  kIdentity,        // A is in (0.99, 1.01), and B is the identity
};

// In the order of the enum.
inline constexpr std::array kFamilyNames{
    "normal",          "uniform",   "positive",      "constant",  "phi-0.5",    "phi-1",
    "phi-2",           "phi-4",     "relu",          "sparse-10", "sparse-0.1", "triangular",
    "gaussian-kernel", "scaled",    "scaled-rows",   "scaled-k",  "rotated",    "disjoint",
    "inverse",         "subnormal", "near-overflow", "integers",  "identity"};
static_assert(kFamilyNames.size() == static_cast<size_t>(Family::kIdentity) + 1);

constexpr const char* family_name(Family family) { return kFamilyNames[static_cast<int>(family)]; }

enum class Operand : uint8_t { kA, kB };

// One operand of a product with k terms. A line is a row of A or a column of B. The parts of a
// complex number are drawn apart, but share their line's and their term's scale.
template <class T>
struct Generator {
  Family family;
  Operand operand;
  int64_t k;
  Random pair;  // the same for A and B

  GM_HOST_DEVICE T operator()(int64_t line, int64_t l) const {
    const auto first = static_cast<Real<T>>(part(line, l, false));
    if constexpr (kIsComplex<T>) {
      return {first, static_cast<Real<T>>(part(line, l, true))};
    } else {
      return first;
    }
  }

 private:
  using Limits = std::numeric_limits<Real<T>>;
  static constexpr int kMaxExponent = Limits::max_exponent;
  static constexpr int kHeadroom = 28;  // for normal values, and sums of 2^30 of their products

  GM_HOST_DEVICE bool is_a() const { return operand == Operand::kA; }
  GM_HOST_DEVICE Random of_line(int64_t line) const { return pair.at(is_a() ? 0 : 1).at(line); }
  GM_HOST_DEVICE Random of_term(int64_t l) const { return pair.at(2).at(l); }

  GM_HOST_DEVICE static double spread(Random random, double phi) {
    const double size = std::exp(phi * random.normal());
    return (random.uniform() - 0.5) * size;
  }
  GM_HOST_DEVICE double sparse(Random random, double density) const {
    return !is_a() || random.uniform() < density ? random.normal() : 0;
  }
  GM_HOST_DEVICE double kernel(int64_t line, int64_t l) const {
    constexpr double kSigma = 0.02;
    const double distance = (of_line(line).uniform() - of_term(l).uniform()) / kSigma;
    return std::exp(-distance * distance / 2);
  }
  GM_HOST_DEVICE double scaled_along_k(double value, int64_t l) const {
    const int exponent = of_term(l).within(kMaxExponent / 4);
    return std::ldexp(value, is_a() ? exponent : -exponent);
  }
  // H D and H' / D, where H is the Hartley transform, which is dense and orthogonal.
  GM_HOST_DEVICE double inverse_pair(int64_t line, int64_t l) const {
    const auto size = static_cast<double>(k);
    const double angle = kTwoPi * static_cast<double>((line % k) * l % k) / size;
    const double d = 0.5 + of_term(l).uniform();
    return (std::cos(angle) + std::sin(angle)) / std::sqrt(size) * (is_a() ? d : 1 / d);
  }

  GM_HOST_DEVICE double part(int64_t line, int64_t l, bool imaginary) const {
    constexpr int kHalfRange = (kMaxExponent - kHeadroom) / 2;
    Random random = of_line(line).at(imaginary ? ~l : l);
    switch (family) {
      case Family::kNormal: break;
      case Family::kUniform: return random.centred();
      case Family::kPositive: return random.uniform();
      case Family::kConstant: return 1.0 / 3;
      case Family::kPhiHalf: return spread(random, 0.5);
      case Family::kPhi1: return spread(random, 1);
      case Family::kPhi2: return spread(random, 2);
      case Family::kPhi4: return spread(random, 4);
      case Family::kRelu: return is_a() ? std::fmax(random.normal(), 0.0) : random.normal();
      case Family::kSparseTenth: return sparse(random, 0.1);
      case Family::kSparseThousandth: return sparse(random, 0.001);
      case Family::kTriangular: return is_a() && l > line ? 0 : random.normal();
      case Family::kGaussianKernel: return is_a() ? kernel(line, l) : random.normal();
      case Family::kScaled: return std::ldexp(random.normal(), of_line(line).within(kHalfRange));
      case Family::kScaledRows:
        return std::ldexp(random.normal(), is_a() ? of_line(line).within(2 * kHalfRange) : 0);
      case Family::kScaledK: return scaled_along_k(random.normal(), l);
      case Family::kRotated: return scaled_along_k(random.normal(), (l + line) % k);
      case Family::kDisjoint: return (line + l) % 2 == 0 ? random.normal() : 0;
      case Family::kInverse: return inverse_pair(line, l);
      case Family::kSubnormal:
        return random.centred() * (is_a() ? Limits::min() : std::ldexp(1.0, kHalfRange));
      case Family::kNearOverflow:
        return random.centred() *
               (is_a() ? Limits::max() / (kIsComplex<T> ? 2 : 1) : std::ldexp(1.0, -kHalfRange));
      case Family::kIntegers: return random.within(8);
      case Family::kIdentity:
        return is_a() ? 1 + random.centred() / 100 : (l == line && !imaginary ? 1 : 0);
    }
    return random.normal();
  }
};

}  // namespace gm::harness
