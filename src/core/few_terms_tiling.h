// The plan of the kernel few-terms: products with a short k, whose time goes into writing C.
//
// Writing part of a sector makes the memory read it first, and a few such reads cost a quarter of
// the speed. So a warp computes a sector more of each column than it stores, and stores whole
// sectors wherever they begin.
#pragma once
#include "core/tile_grid.h"

namespace gm {

constexpr int kMostFewTerms = 16;
constexpr int kFewTermsWarps = 4;  // in a block, each with a tile of its own

// A warp's rows in the kernel for so many terms. Its rows of A take up to 64 registers a thread.
template <class T>
GM_HOST_DEVICE constexpr int few_terms_rows(int terms) {
  return 32 * std::min(256 / (terms * static_cast<int>(sizeof(T))), 4);
}

// A column's terms and its place, in an odd number of slots: lanes then write to different banks.
template <class T>
GM_HOST_DEVICE constexpr int few_terms_column_bytes(int terms) {
  return (round_up(terms / kSlotElements<T>, 2) + 1) * kSlotBytes;
}

// What a warp stores of one column, counted in the warp's own rows.
struct Window {
  int16_t shift;  // the row at which a sector begins
  int16_t first, count;
  int16_t real_at;  // on a Hermitian diagonal; otherwise -1
};

template <class T>
struct FewTermsTiling {
  // A warp's rows start this far above its tile.
  static constexpr int kOverlap = kSectorBytes / sizeof(T);

  int terms;  // k, rounded up
  TileGrid grid;
  int old_cols;    // of C, that are loaded at once; 0 if C is not read
  int warp_bytes;  // of shared memory: for 32 columns, and then those of C

  // Of column j, for the warp whose rows start at `top`.
  GM_HOST_DEVICE Window window(const View<T>& c, int64_t top, int64_t j) const {
    const auto shift =
        static_cast<int16_t>(kOverlap - (reinterpret_cast<uintptr_t>(c.data) / sizeof(T) +
                                         static_cast<uintptr_t>(top + j * c.col_step)) %
                                            kOverlap);
    const auto within = [&](int64_t row) {
      return static_cast<int16_t>(std::clamp<int64_t>(row - top, shift, shift + grid.tile.rows));
    };
    const auto [first, end] = c.region.rows_in(j, c.rows);
    const int64_t diagonal = c.region.is_lower() ? first : end - 1;
    const bool has_diagonal =
        c.region.is_real_at(diagonal, j) && within(diagonal) == diagonal - top;
    return {shift, within(first), static_cast<int16_t>(within(end) - within(first)),
            has_diagonal ? within(diagonal) : int16_t{-1}};
  }
};

template <class T>
FewTermsTiling<T> tile_few_terms(const Product<T>& p, const Card& card);

}  // namespace gm
