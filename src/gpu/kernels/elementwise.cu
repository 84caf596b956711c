// Scaling, the Hadamard product, and the dot product of two matrices.
#include "core/elementwise_tiling.h"
#include "gpu/kernels/kernels.h"
#include "gpu/kernels/partial_sums.h"
#include "gpu/kernels/tile.cuh"

namespace gm::gpu {
namespace {

// The blocks of a dot product on each multiprocessor: enough to keep the memory busy.
constexpr int kDotBlocksEach = 8;
// One block reads this many tiles in the time that scratch and a second kernel would cost.
constexpr int kMostTilesForOneBlock = 4;

template <class T>
__global__ void __launch_bounds__(kElementwiseThreads)
    scale_kernel(const __grid_constant__ Scale<T> p,
                 const __grid_constant__ ElementwiseTiling<T> t) {
  const Place place(t.grid, blockIdx.x);
  await_earlier_kernels();
  if (!p.c.region.is_whole() || p.c.region.real_diagonal) {
    for_each_entry(p.c.region, place, [&](int i, int j, bool is_real) {
      p.apply(p.c(place.row() + i, place.col() + j), is_real);
    });
    return;
  }
  t.c.walk(0, place.origin_in(p.c), place.extent(), thread_index(),
           [&](int /*shared*/, T* first, auto width) {
             Packet<T, decltype(width)::value> entries{};
             if (p.reads_output()) entries = *reinterpret_cast<decltype(entries)*>(first);
             for (T& entry : entries.at) p.apply(entry, false);
             store_global(first, entries);
           });
}

template <class T>
__device__ Shared<T> entry(const TileLayout<T>& layout, Shared<T> tile, int i, int j) {
  return tile + (i * layout.row_pitch() + j * layout.col_pitch());
}

// Loads a tile of A and of B to the start of shared memory, and visits this thread's share of
// their products. It also waits for the copies that the caller has started.
template <Cache kCache, class T, class Visit>
__device__ void for_each_product(const Operands<T>& p, const ElementwiseTiling<T>& t,
                                 const Place& place, Visit visit) {
  const T* a_origin = place.origin_in(p.a);
  const T* b_origin = place.origin_in(p.b);
  const Shared<T> a = tile_in(Shared<T>::start(), a_origin);
  const Shared<T> b = tile_in(Shared<T>::start() + t.a.elements(), b_origin);
  const Extent tile = place.extent();
  start_loading<kCache>(t.a, a, a_origin, tile);
  start_loading<kCache>(t.b, b, b_origin, tile);
  await_copies();
  const auto visit_at = [&](int i, int j) {
    visit(i, j,
          conjugate_if(p.a.conjugated, *entry(t.a, a, i, j)) *
              conjugate_if(p.b.conjugated, *entry(t.b, b, i, j)));
  };
  if (t.grid.tile.rows >= kElementwiseThreads) {
#pragma unroll 1
    for (int j = 0; j < tile.cols; ++j) {
#pragma unroll 4
      for (int i = thread_index(); i < tile.rows; i += kElementwiseThreads) visit_at(i, j);
    }
  } else {
    int cols_at_once = kElementwiseThreads;
    t.rows.peel(cols_at_once);
    int first = thread_index();
    const int i = t.rows.peel(first);
    if (i < tile.rows && first < cols_at_once) {
#pragma unroll 4
      for (int j = first; j < tile.cols; j += cols_at_once) visit_at(i, j);
    }
  }
  __syncthreads();
}

// A block reads all of its tile before it writes any, so C may be A or B.
template <class T>
__global__ void __launch_bounds__(kElementwiseThreads)
    hadamard_kernel(const __grid_constant__ Hadamard<T> p,
                    const __grid_constant__ ElementwiseTiling<T> t) {
  const Place place(t.grid, blockIdx.x);
  T* origin = place.origin_in(p.c);
  const Shared<T> old = tile_in(Shared<T>::start() + t.a.elements() + t.b.elements(), origin);
  const Shared<T> products = old + (p.reads_output() ? t.c.elements() : 0);
  await_earlier_kernels();
  if (p.reads_output()) start_loading<Cache::kBypass>(t.c, old, origin, place.extent());
  for_each_product<Cache::kBypass>(
      p, t, place, [&](int i, int j, T product) { *entry(t.c, products, i, j) = product; });
  store(p, t.c, products, origin, place.extent());
}

// Block b leaves the sum over its tiles at c.data + b * step.
template <class T>
__global__ void __launch_bounds__(kElementwiseThreads)
    dot_kernel(const __grid_constant__ Dot<T> p, const __grid_constant__ ElementwiseTiling<T> t,
               int64_t step) {
  await_earlier_kernels();
  T sum = 0;
  for (unsigned tile = blockIdx.x; tile < t.grid.count(); tile += gridDim.x) {
    for_each_product<Cache::kUseIfUnaligned>(
        p, t, Place(t.grid, tile), [&](int /*i*/, int /*j*/, T product) { sum += product; });
  }
  sum = sum_over_block(sum, 1);
  if (thread_index() == 0) p.update(p.c.data[blockIdx.x * step], sum);
}

template <class T>
Grid grid_for(const ElementwiseTiling<T>& t, int64_t blocks) {
  return {dim3(blocks), kElementwiseThreads, static_cast<size_t>(t.shared_bytes)};
}

}  // namespace

template <class T>
void scale(Queue& queue, const Scale<T>& p) {
  const ElementwiseTiling<T> t = tile_elementwise(p, queue.card());
  launch(queue, scale_kernel<T>, grid_for(t, t.grid.count()), p, t);
}

template <class T>
void hadamard(Queue& queue, const Hadamard<T>& problem) {
  const Hadamard<T> p = flattened(problem);
  const ElementwiseTiling<T> t = tile_elementwise(p, queue.card());
  launch(queue, hadamard_kernel<T>, grid_for(t, t.grid.count()), p, t);
}

template <class T>
void dot(Queue& queue, const Dot<T>& problem) {
  const Dot<T> p = flattened(problem);
  const ElementwiseTiling<T> t = tile_elementwise(p, queue.card());
  const int blocks = at_most(t.grid.count(), kDotBlocksEach * queue.card().multiprocessors);
  if (blocks > kMostTilesForOneBlock) {
    const PartialSums<T> partial(queue, p, blocks);
    if (partial) {
      const Dot<T> parts{{T(1), p.a, p.b, T(0), partial.first()}};
      launch(queue, dot_kernel<T>, grid_for(t, blocks), parts, t, partial.step());
      partial.add_up();
      return;
    }
  }
  launch(queue, dot_kernel<T>, grid_for(t, 1), p, t, int64_t{0});
}

#define GM_INSTANTIATE(T)                             \
  template void scale(Queue&, const Scale<T>&);       \
  template void hadamard(Queue&, const Hadamard<T>&); \
  template void dot(Queue&, const Dot<T>&);
GM_FOR_EACH_TYPE(GM_INSTANTIATE)

}  // namespace gm::gpu
