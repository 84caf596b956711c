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

  GM_HOST_DEVICE int64_t count() const { return row_tiles * col_tiles * item_tiles; }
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
