// From the shapes and strides of A, B and C to BLAS arguments. Nothing here touches Python.
#pragma once
#include <optional>

#include "gpumat.h"
#include "python/native/few.h"

namespace gm::python {

enum class Operation : uint8_t { kProduct, kElementwise };

enum Operand : uint8_t { kA, kB, kC };
constexpr std::array kOperands{kA, kB, kC};
template <class T>
using ForEachOperand = std::array<T, kOperands.size()>;

struct Layout {
  Sizes shape;
  Sizes strides;  // in bytes
  int element_bytes = 0;
  bool conjugated = false;  // its values are the conjugates of those in memory

  bool is_empty() const { return std::count(shape.begin(), shape.end(), 0) > 0; }
  // Whether its elements lie more as in Fortran than as in C. False if it has no two axes to tell.
  bool in_fortran_order() const;
};

struct Axis {
  int64_t size;
  ForEachOperand<int64_t> steps;  // in elements; 0 where an operand is broadcast
};
constexpr Axis kUnitAxis{1, {0, 0, 0}};

enum class Copy : uint8_t { kNone, kOwnShape, kBroadcast };

// The arguments of gemm_batch_strided or had_broadcast. The call is repeated along `loops`.
struct Plan {
  // An operand that BLAS cannot express needs a dense copy. Then the rest of the plan is not set.
  ForEachOperand<Copy> copies{};
  bool copies_in_fortran_order = false;

  gm_layout layout{};
  ForEachOperand<gm_transpose> transposes{};
  int64_t m = 0, n = 0, k = 0;
  ForEachOperand<int64_t> ld{};
  Axis batch = kUnitAxis;
  Few<Axis> loops;
  bool is_dense_dot = false;  // of two vectors with no gaps and no conjugate

  bool needs_copies() const { return copies != ForEachOperand<Copy>{}; }
};

// Sets `shape` to that of the result. Returns null, or why A and B do not fit.
const char* find_result_shape(Operation operation, const Sizes& a, const Sizes& b, Sizes& shape);

// The shape of an operand once it is broadcast against the others.
Sizes broadcast_shape(Operation operation, const ForEachOperand<const Layout*>& operands,
                      Operand x);

// C has the result's shape, and is not empty.
Plan plan_for(Operation operation, const ForEachOperand<const Layout*>& operands, bool on_gpu);

}  // namespace gm::python
