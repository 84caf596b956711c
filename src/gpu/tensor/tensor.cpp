#include "gpu/tensor/tensor.h"

#include <atomic>

#include "core/tensor_cost.h"
#include "gpu/context.h"
#include "gpu/kernels/kernels.h"
#include "gpu/tensor/embedding.h"
#include "gpu/tensor/fp64_tiles.h"
#include "gpu/tensor/schemes.h"

namespace gm::gpu::tensor {
namespace {

ReceiptEntry next_entry(const Queue& queue, Receipt& receipt, int level_zero_moduli) {
  static std::atomic<uint64_t> calls{0};
  const bool is_first = receipt.serial == 0;
  if (is_first) receipt = {++calls, queue.context().device()};
  return {receipt.serial, is_first, level_zero_moduli};
}

template <class T, class Visit>
void for_each_block(const Product<T>& p, const Extents& block, Visit visit) {
  for (int64_t item = 0; item < p.batch; ++item) {
    for (int64_t j = 0; j < p.n(); j += block.x) {
      for (int64_t i = 0; i < p.m(); i += block.y) {
        const int64_t height = std::min(block.y, p.m() - i);
        const int64_t width = std::min(block.x, p.n() - j);
        if (!p.c.region.meets(i, j, height, width)) continue;
        for (int64_t l = 0; l < p.k(); l += block.depth) {
          visit(p.items(item, 1).block(i, j, l, height, width, std::min(block.depth, p.k() - l)));
        }
      }
    }
  }
}

// Whether the scratch has forced blocks so small that cuBLAS, which needs next to none, is faster.
template <class T>
bool lost_its_lead(const Product<T>& p, const Extents& block, const Card& card) {
  const Product<T> part = p.block(0, 0, 0, block.y, block.x, block.depth);
  return scheme_that_beats_cublas(shape_of(p), card) &&
         !scheme_that_beats_cublas(shape_of(part), card);
}

// Takes scratch for the largest blocks that bytes_for(extents, budget) allows, and calls
// visit(block, scratch, bytes) for each. False if there is too little.
template <class T, class BytesFor, class Visit>
bool run_in_blocks(Queue& queue, const Product<T>& p, int64_t budget, int64_t most_depth,
                   BytesFor bytes_for, Visit visit) {
  for (;;) {
    const std::optional<Extents> block =
        plan_blocks({p.n(), p.m(), p.k()}, most_depth,
                    [&](const Extents& extents) { return bytes_for(extents, budget) <= budget; });
    if (!block || lost_its_lead(p, *block, queue.card())) return false;
    const int64_t bytes = bytes_for(*block, budget);
    if (const Scratch scratch(queue, bytes); scratch) {
      for_each_block(p, *block,
                     [&](const Product<T>& part) { visit(part, scratch.data(), bytes); });
      return true;
    }
    budget = bytes / 4 * 3;  // the card, or what other streams leave of the cap, is smaller
  }
}

template <class Scheme, class T>
bool run_scheme(Queue& queue, const Product<T>& p, Receipt& receipt) {
  return run_in_blocks(
      queue, p, queue.scratch_left(), Scheme::kDepthLimit,
      [&](const Extents& extents, int64_t budget) {
        return Scheme::scratch_bytes(queue.card(), extents, budget);
      },
      [&](const Product<T>& block, void* scratch, int64_t bytes) {
        const RowProduct<T> part(block);
        const Verdicts verdicts = Scheme::run(queue, part, scratch, bytes);
        compute_refused_cells(queue, part, verdicts,
                              next_entry(queue, receipt, Scheme::kLevelZeroModuli));
      });
}

template <class T>
void run_fp64_tiles(const Queue& queue, const Product<T>& p) {
  for_each_block(p, {kMostBlockRows, kMostBlockRows, p.k()}, [&](const Product<T>& block) {
    const RowProduct<T> part(block);
    compute_refused_cells(queue, part, Verdicts{all_cells(part.extents())}, {});
  });
}

// A Hermitian C's diagonal has to come out real, and the real product knows nothing of that.
template <class T>
void clear_imaginary_diagonal(Queue& queue, const Product<T>& p) {
  for_each_piece(
      p, [](const Product<T>& /*rectangle*/) {},
      [&](const Product<T>& square) {
        const Region all_real{0, 0, 0, true};
        scale_region(
            queue,
            Scale<T>{{T(0),
                      {},
                      {},
                      T(1),
                      {square.c.data, 1, square.n(), 1, square.c.col_step + 1, 0, all_real}}});
      });
}

template <class R>
bool run_complex(Queue& queue, Kernel kernel, const Product<Complex<R>>& p, Receipt& receipt) {
  using T = Complex<R>;
  return run_in_blocks(
      queue, p, queue.scratch_left() / 3, kMostDepth / 2,  // the scheme needs the rest
      [](const Extents& extents, int64_t /*budget*/) { return embedding_bytes<R>(extents); },
      [&](Product<T> block, void* scratch, int64_t /*bytes*/) {
        if (block.beta.im != 0) {
          scale(queue, Scale<T>{{T(0), {}, {}, block.beta, block.c}});
          block.beta = 1;
        }
        const Product<R> real = embed(queue, block, scratch);
        if (!multiply(queue, kernel, real, receipt)) run_fp64_tiles(queue, real);
        if (block.c.region.real_diagonal) clear_imaginary_diagonal(queue, block);
      });
}

}  // namespace

template <class T>
bool multiply(Queue& queue, Kernel kernel, const Product<T>& p, Receipt& receipt) {
  if constexpr (kIsComplex<T>) {
    return run_complex(queue, kernel, p, receipt);
  } else if (kernel == Kernel::kFp64Tiles) {
    run_fp64_tiles(queue, p);
    return true;
  } else if constexpr (std::is_same_v<T, float>) {
    return run_scheme<Fp16Split>(queue, p, receipt);
  } else if (kernel == Kernel::kInt8Strassen) {
    return run_scheme<Int8Residue<Strassen>>(queue, p, receipt);
  } else {
    return run_scheme<Int8Residue<Direct>>(queue, p, receipt);
  }
}

#define GM_INSTANTIATE(T) template bool multiply(Queue&, Kernel, const Product<T>&, Receipt&);
GM_FOR_EACH_TYPE(GM_INSTANTIATE)

}  // namespace gm::gpu::tensor
