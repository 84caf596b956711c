// The part of a problem that a tile covers.
#pragma once
#include "staging/plan.h"

namespace gm::staging {

template <class T>
Product<T> part(const Product<T>& p, const Tile& tile) {
  const auto& [first, size] = tile;
  return p.items(first[kItems], size[kItems])
      .block(first[kRows], first[kCols], first[kDepth], size[kRows], size[kCols], size[kDepth]);
}

template <class T>
Scale<T> part(const Scale<T>& p, const Tile& tile) {
  const auto& [first, size] = tile;
  const View<T> c = p.c.item(first[kItems]);
  return {{p.alpha, p.a, p.b, p.beta, c.block(first[kRows], first[kCols], size[kRows], size[kCols]),
           size[kItems]}};
}

// A Hadamard product or a dot.
template <class Problem>
Problem part(const Problem& p, const Tile& tile) {
  return p.block(tile.first[kRows], tile.first[kCols], tile.size[kRows], tile.size[kCols]);
}

}  // namespace gm::staging
