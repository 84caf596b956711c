#include "core/few_terms_tiling.h"

namespace gm {

template <class T>
FewTermsTiling<T> tile_few_terms(const Product<T>& p, const Card& card) {
  FewTermsTiling<T> t{};
  t.terms = round_up(static_cast<int>(p.k()), 4);
  const int rows = few_terms_rows<T>(t.terms);
  const int64_t all_rows = p.m() + t.kOverlap - 1;

  // Narrow tiles end at the same time, and wide ones repay loading the rows of A.
  const int64_t warps = int64_t{16} * card.multiprocessors;
  const int64_t fair = ceil_div<int64_t>(all_rows, rows - t.kOverlap) * p.n() * p.batch / warps;
  const int cols =
      even_piece(p.n(), at_most(std::max<int64_t>(fair, t.terms), t.terms <= 8 ? 16 : 32), 1);
  t.grid = grid_of({rows - t.kOverlap, cols, 1}, all_rows, p.n(), p.batch);

  // The copies pass through the first-level cache, which gets what shared memory leaves.
  const int columns_bytes = 32 * few_terms_column_bytes<T>(t.terms);
  const int old_bytes = std::min(6 << 10, most_shared_bytes(card) / kFewTermsWarps - columns_bytes);
  t.old_cols = p.reads_output() ? even_piece(cols, old_bytes / (rows * sizeof(T)), 1) : 0;
  t.warp_bytes = columns_bytes + rows * t.old_cols * sizeof(T);
  return t;
}

#define GM_INSTANTIATE(T) template FewTermsTiling<T> tile_few_terms(const Product<T>&, const Card&);
GM_FOR_EACH_TYPE(GM_INSTANTIATE)

}  // namespace gm
