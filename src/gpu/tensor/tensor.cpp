#include "gpu/tensor/tensor.h"

#include <atomic>

#include "core/tensor_cost.h"
#include "gpu/context.h"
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

// Whether the scratch has forced blocks so small that cuBLAS, which needs next to none, is faster.
template <class T>
bool lost_its_lead(const Product<T>& p, const Extents& block, const Card& card) {
  const Product<T> part = p.block(0, 0, 0, block.y, block.x, block.depth);
  return scheme_that_beats_cublas(shape_of(p), card) &&
         !scheme_that_beats_cublas(shape_of(part), card);
}

template <class Scheme, class T>
void run_blocks(const Queue& queue, const Product<T>& p, const Extents& block, void* scratch,
                int64_t bytes, Receipt& receipt) {
  for (int64_t j = 0; j < p.n(); j += block.x) {
    for (int64_t i = 0; i < p.m(); i += block.y) {
      for (int64_t l = 0; l < p.k(); l += block.depth) {
        const RowProduct<T> part(p.block(i, j, l, std::min(block.y, p.m() - i),
                                         std::min(block.x, p.n() - j),
                                         std::min(block.depth, p.k() - l)));
        const Verdicts verdicts = Scheme::run(queue, part, scratch, bytes);
        compute_refused_cells(queue, part, verdicts,
                              next_entry(queue, receipt, Scheme::kLevelZeroModuli));
      }
    }
  }
}

template <class Scheme, class T>
bool run_scheme(Queue& queue, const Product<T>& p, Receipt& receipt) {
  // The card, or the cap's share that other streams leave, may be smaller than the budget.
  for (int64_t budget = queue.scratch_left();;) {
    const auto bytes_for = [&](const Extents& extents) {
      return Scheme::scratch_bytes(queue.card(), extents, budget);
    };
    const std::optional<Extents> block =
        plan_blocks(RowProduct<T>(p).extents(), Scheme::kDepthLimit,
                    [&](const Extents& extents) { return bytes_for(extents) <= budget; });
    if (!block || lost_its_lead(p, *block, queue.card())) return false;
    const int64_t bytes = bytes_for(*block);
    if (const Scratch scratch(queue, bytes); scratch) {
      for (int64_t item = 0; item < p.batch; ++item) {
        run_blocks<Scheme>(queue, p.items(item, 1), *block, scratch.data(), bytes, receipt);
      }
      return true;
    }
    budget = bytes / 4 * 3;
  }
}

}  // namespace

template <class T>
bool multiply(Queue& queue, Kernel kernel, const Product<T>& p, Receipt& receipt) {
  if (kernel == Kernel::kFp64Tiles) {
    for (int64_t item = 0; item < p.batch; ++item) {
      compute_refused_cells(queue, RowProduct<T>(p.items(item, 1)), {}, {});
    }
    return true;
  }
  if constexpr (std::is_same_v<T, float>) {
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
