// Seeded test data. The GPU fills device and managed memory, and the host fills the other kinds.
// Both have finished on return. Their logarithms may differ in the last bit, so their data may too.
#pragma once
#include "core/shape.h"
#include "harness/family.h"

namespace gm::harness {

// Fills op(A), m x k, or op(B), k x n, and nothing between their elements. The values do not depend
// on the steps. An A and a B with the same seed are the family's pair.
template <class T>
void fill(Memory memory, Family family, Operand operand, uint64_t seed, const View<T>& matrix,
          int64_t batch = 1);

}  // namespace gm::harness
