// The plan that the kernels fma-tiles and mma-tiles follow for a product.
#pragma once
#include <array>

#include "core/kernel.h"
#include "core/tile_grid.h"

namespace gm {

constexpr int kMostProductThreads = 256;

// The part of a tile of C whose sums one worker keeps in registers. A worker is a thread that uses
// multiply-adds, or a warp that uses the FP64 mma instruction.
struct Patch {
  bool mma;
  int rows, cols;

  constexpr int worker_threads() const { return mma ? 32 : 1; }
  constexpr bool suits_complex() const { return rows * cols <= (mma ? 256 : 4) && rows <= 16; }
  constexpr int terms_at_once() const { return mma ? 4 : 1; }
  // How many threads the registers of a multiprocessor must hold. A worker that keeps its sums over
  // several steps needs more registers: spilling them halves the speed.
  constexpr int resident_threads(bool one_step, bool is_complex) const {
    const int sums = rows * cols / worker_threads() * (is_complex ? 5 : 1);
    if (sums > (mma && !one_step ? 8 : 16)) return 512;
    return sums > (one_step ? 8 : 4) ? 768 : 1024;
  }
};

// Each is compiled into kernels of its own.
enum PatchName : uint8_t {
  kFma1x1,
  kFma4x1,
  kFma2x2,
  kFma4x4,
  kMma16x8,
  kMma16x16,
  kMma32x8,
  kMma32x16,
  kMma32x24,
  kMma32x32
};
inline constexpr std::array<Patch, 10> kPatches{{{false, 1, 1},
                                                 {false, 4, 1},
                                                 {false, 2, 2},
                                                 {false, 4, 4},
                                                 {true, 16, 8},
                                                 {true, 16, 16},
                                                 {true, 32, 8},
                                                 {true, 32, 16},
                                                 {true, 32, 24},
                                                 {true, 32, 32}}};

template <class T>
struct ProductTiling : OutputTiling<T> {
  PatchName patch;
  int threads;
  Divisor patch_rows, patch_cols;  // the patches down and across a tile

  // A block passes along k in steps. With more than one, it holds one tile of one matrix, and each
  // worker has at most one patch.
  int64_t steps;
  int depth, last_depth;   // the terms in a step
  int slices, log_slices;  // the workers that share a patch, each taking some of a step's terms
  int splits;              // the blocks that share a tile, each taking some of the steps

  // After the copies of C comes a stage with a step's A and B. Several steps have two stages, which
  // start in the place of the copies.
  TileLayout<T> a, b;
  int stages_at, stage_elements;
  int shared_bytes;
};

// Up to this size a product takes as long as its slowest block, so each multiprocessor gets one.
inline bool is_small(const Shape& s) { return s.bytes() <= (12 << 20); }

// Whether C is wide, with columns so short that a tile should have them whole. It is then one run.
inline bool has_short_columns(const Shape& s) {
  return s.k <= 32 && s.n > 4 * s.m && s.n > 48 && s.m * s.element_bytes <= 1536 && !is_small(s);
}

// The blocks that the card runs at the same time, if its registers hold so many threads in each
// multiprocessor.
int64_t blocks_at_once(int shared_bytes, int threads, int resident_threads, const Card& card);
// How to keep the card evenly busy with a product of many steps.
struct Spread {
  int rows;    // of a tile: fewer than `grid` has, if that fills the last wave of blocks better
  int splits;  // the blocks that share the steps of each tile
};
// What an uneven spread costs a kernel. The defaults are for one that waits for memory.
struct SpreadCosts {
  bool splits_share_lines = true;
  double idle_block = 0.35;  // of a busy one: the others are faster for its absence
  double unused_row = 0.15;  // of a used one
};
// A `wave` of blocks runs at once.
Spread spread_over_waves(const Shape& s, const TileGrid& grid, int64_t steps, int64_t wave,
                         const SpreadCosts& costs);

// The same product with its long side down the rows, as tile_product() expects.
template <class T>
Product<T> upright(const Product<T>& p) {
  constexpr int64_t kShort = 48;
  return p.m() < p.n() && p.m() <= kShort ? p.transposed() : p;
}

// For kFmaTiles or kMmaTiles. The splits need scratch; without it, set them to 1.
template <class T>
ProductTiling<T> tile_product(Kernel kernel, const Product<T>& p, const Card& card);

// The same tiles for a product that differs only in its output.
template <class T>
ProductTiling<T> with_output(const ProductTiling<T>& t, const Product<T>& p);

}  // namespace gm
