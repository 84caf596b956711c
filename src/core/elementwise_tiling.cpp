#include "core/elementwise_tiling.h"

namespace gm {
namespace {

// Of each operand. Eight blocks with tiles of this size keep a multiprocessor's share of the memory
// busy, and smaller tiles spend too many instructions on finding their place.
constexpr int kTileBytes = 8 << 10;
// Where some operands are stored by rows and some by columns, the tile must be long both ways.
constexpr int kCrossedTileBytes = 16 << 10;
constexpr int kCrossedRunBytes = 256;
// A small problem is spread over the multiprocessors, down to two elements a thread.
constexpr int kLeastTileElements = 2 * kElementwiseThreads;

template <class T>
Extent tile_for(const View<const T>& matrix, int64_t batch, bool crossed, int elements) {
  // Whole rows are one run in an operand that is stored by rows, which is worth shorter columns.
  const int with_whole_rows = elements / at_most(matrix.cols, elements);
  const int squarish = with_whole_rows >= 32 ? with_whole_rows : kCrossedRunBytes / sizeof(T);
  const int rows = even_piece(matrix.rows, crossed ? std::min(squarish, elements) : elements, 32);
  const int cols = even_piece(matrix.cols, elements / rows, crossed ? 8 : 1);
  return {rows, cols, at_most(batch, elements / (rows * cols))};
}

template <class T>
int spread(const Operands<T>& p, int tile_bytes, const Card& card) {
  return std::max(kLeastTileElements,
                  at_most(p.c.size() * p.batch / card.multiprocessors, tile_bytes / sizeof(T)));
}

// `outputs` is the number of buffers for C.
template <class T>
ElementwiseTiling<T> tile_inputs(const Operands<T>& p, int elements, bool crossed, int outputs,
                                 const Card& card) {
  // Padding can make a tile of short columns several times larger in shared memory.
  for (;; elements /= 2) {
    const Extent tile = tile_for(p.a, 1, crossed, elements);
    ElementwiseTiling<T> t{grid_of(tile, p.a.rows, p.a.cols, 1),
                           Divisor(tile.rows),
                           {p.a, tile, kElementwiseThreads},
                           {p.b, tile, kElementwiseThreads},
                           {},
                           0};
    if (outputs > 0) t.c = {p.c.as_const(), tile, kElementwiseThreads};
    t.shared_bytes = (t.a.elements() + t.b.elements() + outputs * t.c.elements()) * sizeof(T);
    if (t.shared_bytes <= most_shared_bytes(card)) return t;
  }
}

}  // namespace

template <class T>
ElementwiseTiling<T> tile_elementwise(const Hadamard<T>& p, const Card& card) {
  const auto by_rows = [](const View<const T>& x) { return !x.column_major() && x.ld() != 0; };
  const bool crossed = p.n() > 1 && (by_rows(p.a) || by_rows(p.b));
  return tile_inputs(p, spread(p, crossed ? kCrossedTileBytes : kTileBytes, card), crossed,
                     p.reads_output() ? 2 : 1, card);
}

template <class T>
ElementwiseTiling<T> tile_elementwise(const Dot<T>& p, const Card& card) {
  ElementwiseTiling<T> t = tile_inputs(p, kTileBytes / sizeof(T), false, 0, card);
  // At the end the threads add up their sums there.
  t.shared_bytes = std::max<int>(t.shared_bytes, kElementwiseThreads * sizeof(T));
  return t;
}

template <class T>
ElementwiseTiling<T> tile_elementwise(const Scale<T>& p, const Card& card) {
  const Extent tile = tile_for(p.c.as_const(), p.batch, false, spread(p, kTileBytes, card));
  return {grid_of(tile, p.m(), p.n(), p.batch),        {}, {}, {},
          {p.c.as_const(), tile, kElementwiseThreads}, 0};
}

#define GM_INSTANTIATE(T)                                                          \
  template ElementwiseTiling<T> tile_elementwise(const Hadamard<T>&, const Card&); \
  template ElementwiseTiling<T> tile_elementwise(const Dot<T>&, const Card&);      \
  template ElementwiseTiling<T> tile_elementwise(const Scale<T>&, const Card&);
GM_FOR_EACH_TYPE(GM_INSTANTIATE)

}  // namespace gm
