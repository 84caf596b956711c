// The plan of the kernel few-columns: products with a narrow C, whose time goes into reading A.
//
// A goes straight from memory to the registers of the warp that multiplies it, and only B passes
// through shared memory. The warps of a block lie down the rows and along k.
#pragma once
#include "core/tile_grid.h"

namespace gm {

constexpr int kMostFewColumnsWarps = 8;       // in a block
constexpr int kResidentFewColumnsWarps = 16;  // in a multiprocessor
template <class T>
constexpr int kMostFewColumns = kIsComplex<T> ? 16 : 32;

// A warp's share of a step, which is 128 bytes of A in each thread.
template <class T>
struct WarpShare {
  bool by_rows;  // A is stored that way
  int cols;

  // Columns of A are read in longer runs if the sums leave registers for that.
  GM_HOST_DEVICE constexpr int rows() const {
    return by_rows || cols > kMostFewColumns<T> - 8 ? 16 : 32;
  }
  GM_HOST_DEVICE constexpr int depth() const {
    return 32 * 128 / static_cast<int>(sizeof(T)) / rows();
  }
};

// The warps along k each have a copy of the tile of C.
template <class T>
struct FewColumnsTiling : OutputTiling<T> {
  bool by_rows;
  // If the rows of A differ in alignment, each warp takes rows that lie this far apart, and agree.
  int row_spacing;
  Divisor row_warps;

  int depth;  // of a step
  int64_t steps;
  int splits;           // the blocks that share a tile, each taking some of the steps
  int64_t split_depth;  // the terms of each; set at the launch

  // A warp's terms start with the first whole slot of its rows, so a step may need more of B than
  // its depth. Two steps of it take the place of the copies of C.
  int b_depth;
  TileLayout<T> b;

  int threads() const { return 32 * row_warps.value() * this->copies; }
  int shared_bytes() const {
    return std::max(this->sums_end(), this->sums_at + 2 * b.elements()) * sizeof(T);
  }
};

// For a product with m >= n.
template <class T>
FewColumnsTiling<T> tile_few_columns(const Product<T>& p, const Card& card);

}  // namespace gm
