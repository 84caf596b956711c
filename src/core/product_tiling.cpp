// The sizes here come from searches over tiles, patches and threads on an H100.
#include "core/product_tiling.h"

#include <limits>

namespace gm {
namespace {

// Up to this depth a step always has all of k: a second step would be mostly overhead.
constexpr int64_t kShallow = 32;
// Up to this width a tile has all of n, so that A is read once.
constexpr int64_t kNarrow = 48;

// What a tiling aims at.
struct Style {
  PatchName patch;
  int threads;
  int cols;    // of a tile
  int rows;    // the fewest that a tile should have
  int budget;  // elements: of a tile in one step, or of a stage
  bool one_step;

  // A tile in one step may pass the budget to get its rows.
  int most_in_one_step() const { return budget * 5 / 2; }
  int workers() const { return threads / kPatches[patch].worker_threads(); }
  int patches() const {
    return ceil_div(rows, kPatches[patch].rows) * ceil_div(cols, kPatches[patch].cols);
  }
  // The rows of a tile that give each worker one patch.
  int rows_at_once() const {
    return std::max(workers() / ceil_div(cols, kPatches[patch].cols), 1) * kPatches[patch].rows;
  }
};

// Whether one block reads all of a tile's terms in the time that scratch and a second kernel would
// cost. Splits gain less if many tiles keep the card busy anyway.
bool is_quick(const Shape& s, int rows, int cols) {
  const int64_t most_bytes = (s.outputs() >= 16.0 * rows * cols ? 256
                              : rows * cols >= 64               ? 160
                                                                : 100)
                             << 10;
  return is_small(s) && s.k * (rows + cols) * s.element_bytes <= most_bytes;
}

// Whether A is large, with long columns, and B is narrow. Then tall tiles with short steps are
// best.
bool streams_columns(const Shape& s) {
  return s.a_column_major && !is_small(s) && s.m >= 128 && s.n > 1 && s.n <= 16 && !s.is_complex;
}

PatchName fma_patch(const Shape& s) {
  if (s.n == 1) return s.m == 1 ? kFma1x1 : kFma4x1;
  if (s.is_complex) return kFma2x2;
  // With a whole 4 x 4 matrix each, the threads of a warp would all read the same banks.
  return s.m <= 2 || (s.m == 4 && s.k <= 8 && s.batch > 1) ? kFma2x2 : kFma4x4;
}

// Small patches need few registers, so that more blocks are resident. Large ones read less from
// shared memory, which matters most in float, where each element that a warp reads is converted.
PatchName mma_patch(const Shape& s, const Style& style, bool ragged) {
  const bool in_float = !s.in_double();
  if (s.is_complex) return style.cols <= 8 || is_small(s) ? kMma16x8 : kMma16x16;
  if (s.m <= 16 || is_small(s)) return style.cols <= 8 ? kMma16x8 : kMma16x16;
  if (!style.one_step && streams_columns(s)) return style.cols <= 8 ? kMma32x8 : kMma32x16;
  if (style.cols <= 8) return s.k > kShallow ? kMma16x8 : kMma32x8;
  if (style.cols <= 16) {
    // Slices would cost more than they save in a single step, so there must be many patches.
    if (style.one_step && s.k > kShallow) return kMma16x8;
    return in_float || (ragged && !style.one_step) ? kMma32x16 : kMma16x16;
  }
  const bool fits_24 = round_up(style.cols, 24) < round_up(style.cols, 32);
  const PatchName widest = fits_24 ? kMma32x24 : kMma32x32;
  if (!style.one_step) return s.m <= kNarrow ? widest : in_float ? kMma32x16 : kMma16x16;
  if (s.batch > 1) {
    const bool many_patches = s.m > 32 || (s.n > 24 && s.k > 24);
    return !in_float || many_patches ? kMma16x16 : kMma32x16;
  }
  if (in_float)
    return s.n > kNarrow && s.k > 8 && s.k <= kNarrow && !has_short_columns(s) ? widest : kMma32x16;
  return style.cols <= 24 && s.k > 8 && s.k <= kNarrow ? widest : kMma16x16;
}

int cols_for(const Shape& s, const Card& card) {
  if (has_short_columns(s))
    return even_piece(
        s.n, std::max<int>((24 << 10) / (s.m * s.element_bytes * (s.reads_output ? 2 : 1)), 16),
        16);
  // With few terms the time goes into writing C, which is faster in tall tiles.
  if (s.k <= kShallow && s.n > kNarrow)
    return even_piece(s.n, (s.k <= 8 ? 128 : 256) / s.element_bytes, 16);
  const bool few_outputs = s.outputs() <= 32.0 * 16 * card.multiprocessors;
  if (is_small(s) && s.batch == 1 && s.k > kShallow && few_outputs) return even_piece(s.n, 16, 16);
  return even_piece(s.n, s.n <= kNarrow ? kNarrow : 32, 16);
}

// The rows that give every multiprocessor a tile, where the product is small.
int64_t fair_rows(const Shape& s, int cols, const Card& card) {
  if (!is_small(s)) return s.m;
  const int64_t shares =
      std::max<int64_t>(card.multiprocessors / (ceil_div<int64_t>(s.n, cols) * s.batch), 1);
  const int unit = s.n == 1 ? kSectorBytes / s.element_bytes : 16;
  return std::min(s.m, round_up<int64_t>(ceil_div(s.m, shares), unit));
}

int64_t elements_a_row(const Shape& s, int cols) { return s.k + cols * (s.reads_output ? 2 : 1); }

// Enough rows that memory is read in long runs, and that loading B is the smaller part.
int rows_in_one_step(const Shape& s, int cols) {
  const int run = 256 / s.element_bytes;
  if (has_short_columns(s)) return static_cast<int>(s.m);
  if (s.n > kNarrow && s.k <= 8) return 4 * run;
  if (cols > 16) {
    if (s.n > kNarrow) return s.reads_output && s.in_double() ? 64 : 128;
    return s.in_double() && cols <= 24 && s.k > 8 && s.k <= kNarrow ? 128 : 64;
  }
  return std::max(s.a_column_major ? run : 4,
                  std::min(cols == 1 ? 4 : round_up(4 * cols, 16), run));
}

// If A is stored by rows, few of them leave room for long runs. But each step has its B to copy,
// which costs more if its runs are ragged.
int rows_in_steps(const Shape& s, int cols, bool ragged) {
  if (streams_columns(s)) return 128;
  // Two tiles would share too many sectors.
  if (s.a_column_major && cols == 1 && s.m * s.element_bytes <= 2560) return static_cast<int>(s.m);
  if (s.a_column_major) {
    if (cols > 8) return ragged ? 128 : s.in_double() ? 64 : 256;
    return (ragged ? 1024 : 512) / s.element_bytes;
  }
  if (s.m <= kNarrow) return kNarrow;
  if (cols == 1) return ragged ? 32 : 16;
  return cols > 24 || (ragged && (cols > 8 || !s.in_double())) ? 64 : 32;
}

// Nothing overlaps a block's first and last steps, so with few of them smaller ones are faster.
// Floats have too many instructions a step to gain.
bool has_few_steps(const Shape& s) { return s.in_double() && s.k <= 2048; }

// Whether the runs of A start within sectors, so that they are read through the first-level cache.
template <class T>
bool is_ragged(const View<const T>& a) {
  const bool one_run = a.column_major() && a.ld() == a.rows && a.rows <= kNarrow;
  const uintptr_t step = one_run || a.stored().cols == 1 ? 0 : a.ld() * sizeof(T);
  return (reinterpret_cast<uintptr_t>(a.data) | step) % kSectorBytes != 0;
}

// Fewer threads spend fewer instructions on finding their place, but large tiles leave room for few
// blocks. So the next two choose 256 only for large tiles that have work for all.
int threads_in_one_step(const Shape& s, const Style& style, int64_t bytes) {
  const bool has_work = !kPatches[style.patch].mma || style.patches() >= 8;
  if (s.k > kShallow) {
    return bytes > (24 << 10) && s.batch == 1 && (has_work || style.cols <= 8) ? 256 : 128;
  }
  return bytes > (32 << 10) && has_work && s.n <= kNarrow && style.rows <= 128 ? 256 : 128;
}

int threads_in_steps(const Shape& s, const Style& style, bool ragged) {
  if (streams_columns(s)) return has_few_steps(s) || !s.in_double() ? 128 : 256;
  if (s.m <= kNarrow || style.cols > 16) return 256;
  if (ragged) return 256;
  return s.a_column_major && !has_few_steps(s) ? 256 : 128;
}

int stage_bytes(const Shape& s, const Style& style, bool ragged) {
  // Short steps let many blocks share a long sum.
  if (is_small(s))
    return is_quick(s, style.rows, style.cols) || s.bytes() > 4e6 ? 48 << 10 : 16 << 10;
  if (streams_columns(s)) return has_few_steps(s) || !s.in_double() ? 20 << 10 : 40 << 10;
  if (s.m <= kNarrow || !s.a_column_major) return 40 << 10;
  // The first-level cache gets what shared memory leaves.
  const bool needs_cache = ragged && (style.cols <= 8 || !s.in_double());
  return needs_cache || (!ragged && has_few_steps(s)) ? 20 << 10 : 40 << 10;
}

Style style_for(Kernel kernel, const Shape& s, bool ragged, const Card& card) {
  Style style{};
  style.cols = cols_for(s, card);
  const int64_t fair = fair_rows(s, style.cols, card);
  style.rows = at_most(fair, rows_in_one_step(s, style.cols));
  style.budget = (is_small(s) ? 40 << 10 : 24 << 10) / s.element_bytes;
  const int64_t whole = s.k * style.cols + elements_a_row(s, style.cols) * style.rows;
  style.one_step = s.k <= kShallow || (whole <= style.most_in_one_step() &&
                                       !(streams_columns(s) && s.k > 2 * kShallow));
  if (!style.one_step) {
    style.rows = at_most(fair, rows_in_steps(s, style.cols, ragged));
    style.budget = stage_bytes(s, style, ragged) / s.element_bytes;
  }
  style.patch = kernel == Kernel::kFmaTiles ? fma_patch(s) : mma_patch(s, style, ragged);
  style.threads = is_small(s)      ? kMostProductThreads
                  : style.one_step ? threads_in_one_step(s, style, whole * s.element_bytes)
                                   : threads_in_steps(s, style, ragged);
  return style;
}

struct Cut {
  Extent tile;
  int depth;
};

// A count near `fit` that leaves no worker idle in the last round.
int whole_rounds(int fit, int at_once) {
  const int above = round_up(fit, at_once);
  if (4 * fit >= 3 * above) return above;
  return fit > at_once ? above - at_once : fit;
}

Cut cut_in_one_step(const Shape& s, const Style& style, const Card& card) {
  const Patch& patch = kPatches[style.patch];
  const int64_t a_row = elements_a_row(s, style.cols);
  const int64_t of_b = s.k * style.cols;
  const int least = at_most(style.rows, (style.most_in_one_step() - of_b) / a_row);
  int limit =
      std::max(least, at_most(fair_rows(s, style.cols, card), (style.budget - of_b) / a_row));
  if (limit < s.m && !is_small(s)) limit = whole_rounds(limit, style.rows_at_once());
  const int rows = even_piece(s.m, limit, 32);
  int items = 1;
  if (rows == s.m && style.cols == s.n) {
    const int patches = ceil_div(rows, patch.rows) * ceil_div(style.cols, patch.cols);
    const int fit = at_most(ceil_div<int64_t>(s.batch, card.multiprocessors),
                            style.budget / (of_b + a_row * rows));
    items = at_most(s.batch, whole_rounds(fit, std::max(style.workers() / patches, 1)));
  }
  return {{rows, style.cols, items}, static_cast<int>(s.k)};
}

Cut cut_in_steps(const Shape& s, const Style& style) {
  const int limit =
      std::min({style.rows, style.rows_at_once(), std::max(style.budget / style.cols, 1)});
  const int rows = even_piece(s.m, limit, 32);
  // A power of 2 keeps the runs of a step on whole lines of the caches, and gives all slices the
  // same number of terms. A small product gains more from having few steps.
  const int fit = std::max(style.budget / (rows + style.cols), 8);
  const int depth = is_small(s) ? fit : floor_power_of_2(fit);
  return {{rows, style.cols, 1}, even_piece(s.k, depth, 256 / s.element_bytes)};
}

template <class T>
ProductTiling<T> lay_out(const Product<T>& p, PatchName name, int threads, const Cut& cut) {
  const Patch& patch = kPatches[name];
  const Extent tile = cut.tile;
  ProductTiling<T> t{};
  t.patch = name;
  t.threads = threads;
  t.grid = grid_of(tile, p.m(), p.n(), p.batch);
  t.patch_rows = Divisor(ceil_div(tile.rows, patch.rows));
  t.patch_cols = Divisor(ceil_div(tile.cols, patch.cols));

  t.steps = ceil_div<int64_t>(p.k(), cut.depth);
  t.depth = cut.depth;
  t.last_depth = static_cast<int>(p.k() - (t.steps - 1) * cut.depth);
  // Spare workers take slices, as long as each has four rounds to do.
  const int patches = t.patch_rows.value() * t.patch_cols.value() * tile.items;
  t.slices = floor_power_of_2(std::min(threads / patch.worker_threads() / patches,
                                       cut.depth / (4 * patch.terms_at_once())));
  t.log_slices = __builtin_ctz(t.slices);
  t.copies = ceil_div(t.slices * patch.worker_threads(), 32);  // a warp adds up its own threads
  t.splits = 1;

  t.a = {p.a, {tile.rows, cut.depth, tile.items}, threads};
  t.b = {p.b, {cut.depth, tile.cols, tile.items}, threads};
  t.lay_out(p, threads);
  t.stage_elements = t.a.elements() + t.b.elements();
  t.stages_at = t.steps == 1 ? t.sums_end() : t.sums_at;
  const int stages_end = t.stages_at + (t.steps == 1 ? 1 : 2) * t.stage_elements;
  t.shared_bytes = std::max(t.sums_end(), stages_end) * sizeof(T);
  return t;
}

}  // namespace

int64_t blocks_at_once(int shared_bytes, int threads, int resident_threads, const Card& card) {
  constexpr int kSharedBytes = 228 << 10;  // of a multiprocessor, which takes 1 KiB for each block
  return int64_t{card.multiprocessors} *
         std::min(kSharedBytes / (shared_bytes + 1024), resident_threads / threads);
}

// The weights are fitted to timings of random shapes.
Spread spread_over_waves(const Shape& s, const TileGrid& grid, int64_t steps, int64_t wave,
                         const SpreadCosts& costs) {
  constexpr double kSecondKernelBytes = 8.5e6;  // what the memory moves in the time that it takes
  constexpr double kStepsToStart = 0.5;
  const Extent tile = grid.tile;
  Spread best{tile.rows, 1};
  if (is_quick(s, tile.rows, tile.cols)) return best;
  // A small product takes the time of its steps, which is more than its bytes would.
  const double bytes = std::max(s.bytes(), 4e6);
  // One column's workers share the terms in powers of 2, which other heights would spoil.
  const bool keeps_rows =
      is_small(s) || tile.cols == 1 || tile.rows < 32 || s.m < 8 * int64_t{tile.rows};
  // Splits in different waves would read the lines that they share twice.
  const int most_waves = costs.splits_share_lines && !keeps_rows ? 1 : 4;
  double least = std::numeric_limits<double>::max();
  for (int rows = tile.rows; rows > (keeps_rows ? tile.rows - 1 : tile.rows * 5 / 8); rows -= 8) {
    const int64_t row_tiles = ceil_div<int64_t>(s.m, rows);
    const int64_t all = row_tiles * grid.col_tiles * grid.item_tiles;
    const int64_t tiles = s.is_triangle ? (all + std::max(row_tiles, grid.col_tiles) + 1) / 2 : all;
    for (int waves = 0; waves <= most_waves; ++waves) {
      const int splits = at_most(steps / 2, wave * waves / tiles);
      const auto blocks = static_cast<double>(tiles * splits);
      const double idle = static_cast<double>(round_up(tiles * splits, wave)) - blocks;
      // With under half a wave, the others are no faster.
      const double starved = std::max(static_cast<double>(wave) / 2 - blocks, 0.0);
      const auto longest = static_cast<double>(ceil_div<int64_t>(steps, splits));
      double waste = bytes * ((costs.idle_block * idle + starved) / blocks +
                              costs.unused_row * tile.rows / rows +
                              (longest + kStepsToStart) * splits / static_cast<double>(steps));
      if (splits > 1) waste += kSecondKernelBytes + 2 * s.outputs() * splits * s.element_bytes;
      if (waste < least) {
        least = waste;
        best = {rows, splits};
      }
    }
  }
  return best;
}

template <class T>
ProductTiling<T> tile_product(Kernel kernel, const Product<T>& p, const Card& card) {
  const Shape shape = shape_of(p);
  // Padding can make a tile several times larger in shared memory, and older cards have less.
  for (Style style = style_for(kernel, shape, is_ragged(p.a), card);;
       style.budget = style.budget * 3 / 4) {
    if (shape.k > kShallow && shape.k * (style.cols + 1) > style.most_in_one_step())
      style.one_step = false;
    const Cut cut =
        style.one_step ? cut_in_one_step(shape, style, card) : cut_in_steps(shape, style);
    ProductTiling<T> t = lay_out(p, style.patch, style.threads, cut);
    if (t.shared_bytes > most_shared_bytes(card)) continue;
    if (t.steps > 1) {
      const int resident = kPatches[t.patch].resident_threads(false, kIsComplex<T>);
      const Spread spread = spread_over_waves(
          shape, t.grid, t.steps, blocks_at_once(t.shared_bytes, t.threads, resident, card), {});
      if (spread.rows < cut.tile.rows)
        t = lay_out(p, style.patch, style.threads, {{spread.rows, cut.tile.cols, 1}, cut.depth});
      t.splits = spread.splits;
    }
    return t;
  }
}

template <class T>
ProductTiling<T> with_output(const ProductTiling<T>& t, const Product<T>& p) {
  return lay_out(p, t.patch, t.threads, {t.grid.tile, t.depth});
}

#define GM_INSTANTIATE(T)                                                         \
  template ProductTiling<T> tile_product(Kernel, const Product<T>&, const Card&); \
  template ProductTiling<T> with_output(const ProductTiling<T>&, const Product<T>&);
GM_FOR_EACH_TYPE(GM_INSTANTIATE)

}  // namespace gm
