// A complex product as a real one of twice the rows and twice the k (Van Zee's 1m method).
//
// An entry of B becomes a column (re, im), and one of A the block with columns (re, im) and
// (-im, re). The product then has C's real and imaginary parts in alternate rows, which is just how
// a column-major C lies in memory.
#pragma once
#include "gpu/gpu.h"
#include "gpu/tensor/bits.h"
#include "gpu/tensor/blocks.h"

namespace gm::gpu::tensor {

// These take the extents of a product of T, and do nothing for a real T.
template <class T>
int64_t embedding_bytes(const Extents& extents) {
  const int64_t bytes = (2 * extents.y + extents.x) * extents.depth * extents.items * sizeof(T);
  return kIsComplex<T> ? round_up<int64_t>(bytes + 2048, 1024) : 0;
}
template <class T>
Extents embedded(const Extents& extents) {
  return {extents.x, kParts<T> * extents.y, kParts<T> * extents.depth, extents.items};
}

// The complex numbers in an embedded operand.
template <class R>
struct ComplexRows {
  View<const R> re;
  int64_t to_imaginary;
};

// Each became `rows_each` rows. A block holds its number twice, and this takes the copy whose parts
// are neighbours in memory.
template <class R>
GM_HOST_DEVICE ComplexRows<R> complex_rows(const View<const R>& real, int rows_each) {
  ComplexRows<R> rows{{real.data, real.rows >> (rows_each - 1), real.cols / 2,
                       rows_each * real.row_step, 2 * real.col_step},
                      rows_each == 1 ? real.col_step : real.row_step};
  if (rows_each == 2 && real.col_step == 1) {
    rows.re.data = &real(1, 1);
    rows.to_imaginary = -1;
  }
  return rows;
}

// Queues copies of A and B in `scratch`, and returns their product. Its scalars must be real.
template <class R>
Product<R> embed(const Queue& queue, const Product<Complex<R>>& p, void* scratch);

// Other scalars are applied to sums that have been left in scratch. Putting alpha into the copy of
// A would save that pass, but spoil elements at either end of the range.
template <class T>
bool has_real_scalars(const Product<T>& p) {
  return imaginary_part(p.alpha) == 0 && imaginary_part(p.beta) == 0;
}
template <class T>
int64_t sums_bytes(const Product<T>& p, const Extents& extents) {
  const int64_t bytes = extents.x * extents.y * extents.items * sizeof(T);
  return has_real_scalars(p) ? 0 : round_up<int64_t>(bytes, 1024);
}
// Queues C = alpha sums + beta C.
template <class R>
void apply_scalars(const Queue& queue, const Product<Complex<R>>& p, const View<Complex<R>>& sums);

}  // namespace gm::gpu::tensor
