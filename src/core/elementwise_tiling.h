// The plan that the GPU follows for a Hadamard product, a dot product or a scaling.
#pragma once
#include "core/tile_grid.h"

namespace gm {

constexpr int kElementwiseThreads = 128;

// Shared memory holds A, B, the old C if that is read, and the products.
template <class T>
struct ElementwiseTiling {
  TileGrid grid;
  Divisor rows;  // of a tile
  TileLayout<T> a, b, c;
  int shared_bytes;
};

template <class T>
ElementwiseTiling<T> tile_elementwise(const Hadamard<T>& p, const Card& card);
template <class T>
ElementwiseTiling<T> tile_elementwise(const Dot<T>& p, const Card& card);
template <class T>
ElementwiseTiling<T> tile_elementwise(const Scale<T>& p, const Card& card);

}  // namespace gm
