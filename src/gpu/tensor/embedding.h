// A complex product as a real one of twice the rows and twice the k (Van Zee's 1m method).
//
// An entry of B becomes a column (re, im), and one of A the block with columns (re, im) and
// (-im, re). The product then has C's real and imaginary parts in alternate rows, which is just how
// a column-major C lies in memory.
#pragma once
#include "gpu/gpu.h"
#include "gpu/tensor/blocks.h"

namespace gm::gpu::tensor {

template <class R>
int64_t embedding_bytes(const Extents& extents) {
  return round_up<int64_t>((4 * extents.y + 2 * extents.x) * extents.depth * sizeof(R) + 2048,
                           1024);
}

// Queues copies of A and B in `scratch`, and returns their product. Its beta must be real.
template <class R>
Product<R> embed(const Queue& queue, const Product<Complex<R>>& p, void* scratch);

}  // namespace gm::gpu::tensor
