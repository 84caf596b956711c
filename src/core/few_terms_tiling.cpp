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
  const int columns_bytes = 32 * few_terms_column_bytes<T>(t.terms);
  const int old_bytes = std::min(t.terms <= 12 ? 6 << 10 : 8 << 10,
                                 most_shared_bytes(card) / kFewTermsWarps - columns_bytes);
  const int most = p.reads_output() ? old_bytes / (rows * sizeof(T)) : t.terms <= 8 ? 16 : 32;
  const int cols = even_piece(p.n(), at_most(std::max<int64_t>(fair, t.terms), most), 1);
  t.grid = grid_of({rows - t.kOverlap, cols, 1}, all_rows, p.n(), p.batch);
  t.warp_bytes = columns_bytes + (p.reads_output() ? rows * cols * sizeof(T) : 0);
  return t;
}

#define GM_INSTANTIATE(T) template FewTermsTiling<T> tile_few_terms(const Product<T>&, const Card&);
GM_FOR_EACH_TYPE(GM_INSTANTIATE)

}  // namespace gm
