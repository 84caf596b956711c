#include "core/few_columns_tiling.h"

#include "core/product_tiling.h"

namespace gm {
namespace {

constexpr double kLargeBytes = 48e6;

// The most that a block takes.
struct Limits {
  int rows, cols, warps;
};

// Tall tiles load B less often. Short ones have more warps along k, and so need fewer splits.
Limits limits_for(const Shape& s, bool by_rows, int most_cols) {
  constexpr double kTinyBytes = 2e6;
  if (s.bytes() <= kTinyBytes) return {16, most_cols / 2, kMostFewColumnsWarps};
  if (s.bytes() <= kLargeBytes || s.is_complex) return {32, most_cols, kMostFewColumnsWarps};
  if (s.m * s.batch <= 640) return {64, most_cols, kMostFewColumnsWarps};
  return {by_rows || (s.in_double() && s.n > 8) ? 64 : 128, most_cols, 4};
}

// Floats are multiplied in FP64, so with many columns the arithmetic is the limit. A row past the
// tile's edge then takes as long as any other, and an idle block hardly helps the rest.
SpreadCosts costs_for(const Shape& s, bool by_rows, int cols) {
  SpreadCosts costs{!by_rows};
  if (s.in_double() || s.is_complex || s.bytes() <= kLargeBytes) return costs;
  if (cols > 16) return {false, 0.7, 1};
  if (cols > 8 && by_rows) costs.unused_row = 1;
  return costs;
}

}  // namespace

template <class T>
FewColumnsTiling<T> tile_few_columns(const Product<T>& p, const Card& card) {
  constexpr int kWidth = kSlotElements<T>;
  const Shape shape = shape_of(p);
  FewColumnsTiling<T> t{};
  t.by_rows = !p.a.column_major() || (p.m() == 1 && p.a.col_step == 1);
  t.row_spacing = t.by_rows && p.a.row_step % kWidth != 0 && p.m() > 1 ? kWidth : 1;
  const bool has_heads =
      t.by_rows && (t.row_spacing > 1 || (misalignment(p.a.data) | p.a.batch_step) % kWidth != 0);

  const Limits most = limits_for(shape, t.by_rows, kMostFewColumns<T>);
  const int cols = even_piece(p.n(), most.cols, 8);
  const WarpShare<T> share{t.by_rows, cols};
  const int unit = share.rows() * t.row_spacing;
  const int rows =
      even_piece(p.m(), std::max(std::min(most.rows, most.warps * share.rows()), unit), unit);
  t.grid = grid_of({rows, cols, 1}, p.m(), p.n(), p.batch);
  t.row_warps = Divisor(round_up(rows, unit) / share.rows());
  t.copies = at_most(ceil_div<int64_t>(p.k(), share.depth()), most.warps / t.row_warps.value());
  for (;; --t.copies) {
    t.depth = t.copies * share.depth();
    t.b_depth = at_most(p.k(), t.depth + (has_heads ? kWidth : 0));
    t.b = {p.b, {t.b_depth, cols, 1}, t.threads()};
    t.lay_out(p, t.threads());
    if (t.shared_bytes() <= most_shared_bytes(card) * 3 / 4 || t.copies == 1) break;
  }

  t.steps = ceil_div<int64_t>(p.k(), t.depth);
  const Spread spread = spread_over_waves(
      shape, t.grid, t.steps,
      blocks_at_once(t.shared_bytes(), t.threads(), 32 * kResidentFewColumnsWarps, card),
      costs_for(shape, t.by_rows, cols));
  t.splits = static_cast<int>(
      ceil_div(t.steps, ceil_div<int64_t>(t.steps, spread.splits)));  // none is empty
  if (spread.rows < rows) {
    t.grid = grid_of({spread.rows, cols, 1}, p.m(), p.n(), p.batch);
    t.lay_out(p, t.threads());
  }
  return t;
}

#define GM_INSTANTIATE(T) \
  template FewColumnsTiling<T> tile_few_columns(const Product<T>&, const Card&);
GM_FOR_EACH_TYPE(GM_INSTANTIATE)

}  // namespace gm
