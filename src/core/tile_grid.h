// How the memory-bound kernels cut matrices into tiles, one for each block of threads.
#pragma once
#include <algorithm>

#include "core/shape.h"
#include "core/tile_layout.h"

namespace gm {

// The tiles that cover a batch of matrices.
struct TileGrid {
  Extent tile;
  Extent last;  // in each direction
  int64_t row_tiles, col_tiles, item_tiles;
  // Tiles run down a band of so many, and then on to its next columns. So a tile's neighbours both
  // ways, which share its lines of the cache and its rows of A, run at about the same time.
  static constexpr unsigned kBand = 256;

  GM_HOST_DEVICE int64_t count() const { return row_tiles * col_tiles * item_tiles; }

  struct Index {
    unsigned row, col, item;
  };
  // Of the tile that runs at this place in the order. Most grids have one direction, and need no
  // division.
  GM_HOST_DEVICE Index operator[](unsigned place) const {
    const auto rows = static_cast<unsigned>(row_tiles);
    const auto cols = static_cast<unsigned>(col_tiles);
    if (rows * cols <= 1) return {0, 0, place};
    const unsigned item = place < rows * cols ? 0 : place / (rows * cols);
    place -= item * rows * cols;
    if (cols == 1) return {place, 0, item};
    const unsigned top = rows <= kBand ? 0 : place / (kBand * cols) * kBand;
    const unsigned height = rows < top + kBand ? rows - top : kBand;
    place -= top * cols;
    return {top + place % height, place / height, item};
  }
};

// How the tiles of a product's C leave a block. Shared memory holds the old tile if that is read,
// and then copies of the tile, which different workers fill and which are still to be added.
template <class T>
struct OutputTiling {
  TileGrid grid;
  TileLayout<T> c;
  int copies;
  int sums_at;  // the first copy

  void lay_out(const Product<T>& p, int threads) {
    c = {p.c.as_const(), grid.tile, threads};
    sums_at = p.reads_output() ? c.elements() : 0;
  }
  int sums_end() const { return sums_at + copies * c.elements(); }
};

// Two blocks of this size fit a Hopper multiprocessor. Other cards get what needs no request.
constexpr int most_shared_bytes(const Card& card) { return (card.hopper ? 112 : 48) << 10; }

inline TileGrid grid_of(Extent tile, int64_t rows, int64_t cols, int64_t batch) {
  const auto last = [](int64_t size, int piece) {
    return static_cast<int>((size - 1) % piece + 1);
  };
  return {tile,
          {last(rows, tile.rows), last(cols, tile.cols), last(batch, tile.items)},
          ceil_div<int64_t>(rows, tile.rows),
          ceil_div<int64_t>(cols, tile.cols),
          ceil_div<int64_t>(batch, tile.items)};
}

// The smaller of two sizes, one of which fits an int, but at least 1.
inline int at_most(int64_t size, int64_t limit) {
  return static_cast<int>(std::max<int64_t>(1, std::min(size, limit)));
}

// The greatest power of 2 in a value, but at least 1.
inline int floor_power_of_2(int value) { return 1 << (31 - __builtin_clz(std::max(value, 1))); }

// The piece that cuts `size` most evenly into pieces of at most `limit`. It is all of `size`, or a
// multiple of `unit`, a power of 2, if the limit allows.
inline int even_piece(int64_t size, int limit, int unit) {
  if (size <= limit) return static_cast<int>(size);
  unit = std::min(unit, floor_power_of_2(limit));
  const auto pieces = ceil_div<int64_t>(size, std::max(limit / unit, 1) * unit);
  return static_cast<int>(round_up<int64_t>(ceil_div(size, pieces), unit));
}

}  // namespace gm
