// A call to measure or check, in the caller's terms and without its arrays.
#pragma once
#include <array>
#include <string>
#include <vector>

#include "core/shape.h"
#include "gpumat.h"
#include "harness/family.h"
#include "harness/type.h"

namespace gm::cli {

using harness::kTypeNames;
using harness::Type;

// In a complex type gedot is gedotu. In a real type gedotc is gedot, and herk is syrk.
enum class Routine : uint8_t { kGemm, kGemv, kHad, kGedot, kGedotc, kSyrk, kHerk };
inline constexpr std::array kRoutineNames{"gemm", "gemv", "had", "gedot", "gedotc", "syrk", "herk"};

enum class Layout : uint8_t { kColumn, kRow };
inline constexpr std::array kLayoutNames{"col", "row"};

enum class Triangle : uint8_t { kLower, kUpper };
inline constexpr std::array kTriangleNames{"lower", "upper"};

// Of A and of B. In a real type C is T.
enum class Transposes : uint8_t { kNN, kNT, kNC, kTN, kTT, kTC, kCN, kCT, kCC };
inline constexpr std::array kTransposesNames{"nn", "nt", "nc", "tn", "tt", "tc", "cn", "ct", "cc"};

template <class Names, class Enum>
const char* name_in(const Names& names, Enum value) {
  return names[static_cast<size_t>(value)];
}

// Where an array's elements lie, from its lowest address.
struct Storage {
  int64_t rows, cols;  // of op(X)
  bool contiguous_rows;
  int64_t ld;      // or a vector's increment
  int64_t stride;  // between the matrices of a batch
  int64_t elements;

  template <class T>
  View<T> view(T* lowest) const {
    if (contiguous_rows)
      return {ld < 0 ? lowest - ld * (rows - 1) : lowest, rows, cols, ld, 1, stride};
    return {lowest, rows, cols, 1, ld, stride};
  }
};

struct Case {
  Routine routine = Routine::kGemm;
  Type type = Type::kFloat;
  Layout layout = Layout::kColumn;
  Transposes transposes = Transposes::kNN;
  Triangle triangle = Triangle::kLower;
  int64_t m = 1, n = 1, k = 1, batch = 1;  // as the routine's arguments; a rank update has m = n
  int64_t padding = 0;                     // added to each leading dimension
  int64_t incx = 1, incy = 1;
  Complex<double> alpha = 1, beta = 0;
  harness::Family family = harness::Family::kNormal;
  Memory memory = Memory::kOrdinary;
  std::string kernel;  // the library's option, or empty to leave it alone

  gm_transpose transa() const {
    return static_cast<gm_transpose>(GM_NO_TRANS + static_cast<int>(transposes) / 3);
  }
  gm_transpose transb() const {
    return static_cast<gm_transpose>(GM_NO_TRANS + static_cast<int>(transposes) % 3);
  }
  bool is_dot() const { return routine == Routine::kGedot || routine == Routine::kGedotc; }
  // Its B is its A.
  bool is_rank_update() const { return routine >= Routine::kSyrk; }
  bool is_product() const { return routine != Routine::kHad && !is_dot(); }

  // Of A, B (or x) and C (or y, or the result).
  std::array<Storage, 3> storage() const;
  // How many products each entry of the output sums.
  int64_t terms() const;
  double flops() const;
  // Each array once, and the output twice unless beta is 0.
  double bytes() const;

  std::string routine_name() const;     // "sgemm"
  std::string shape_name() const;       // "3x4x5"
  std::string transposes_name() const;  // "NT"
  std::string description() const;
};

// Clears what the case's routine has no argument for, and gives it the transposes that it allows.
Case without_unused_arguments(Case c);

// The names that the library's `kernel` option takes, starting with "auto".
std::vector<std::string> kernel_names();

}  // namespace gm::cli
