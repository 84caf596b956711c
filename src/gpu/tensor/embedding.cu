#include "gpu/launch.cuh"
#include "gpu/tensor/embedding.h"

namespace gm::gpu::tensor {
namespace {

constexpr int kThreads = 256;

// Row r of `from` becomes kRows rows of `to`, and each of its terms two terms.
template <int kRows, class R>
__global__ void embed_kernel(const View<const Complex<R>> from, const View<R> batch) {
  await_earlier_kernels();
  const View<const Complex<R>> stored = from.item(blockIdx.z).stored();
  const View<R> to = batch.item(blockIdx.z);
  const int64_t along = int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (along >= stored.rows) return;
#pragma unroll 4
  for (int64_t across = blockIdx.y; across < stored.cols; across += gridDim.y) {
    const Complex<R> x = stored.value(along, across);
    const int64_t row = kRows * (from.column_major() ? along : across);
    const int64_t term = 2 * (from.column_major() ? across : along);
    to(row, term) = x.re;
    to(row, term + 1) = kRows == 1 ? x.im : -x.im;
    if constexpr (kRows == 2) {
      to(row + 1, term) = x.im;
      to(row + 1, term + 1) = x.re;
    }
  }
}

template <class T>
__global__ void scalars_kernel(const Product<T> p, const View<T> sums) {
  await_earlier_kernels();
  const int64_t i = int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (i >= p.m()) return;
  for (int64_t j = blockIdx.y; j < p.n(); j += gridDim.y) {
    if (p.c.region.contains(i, j)) p.update_at(blockIdx.z, i, j, sums.item(blockIdx.z)(i, j));
  }
}

// A thread takes four or more elements of one row.
template <class T>
Grid grid_for(const View<T>& view, int64_t items) {
  constexpr int64_t kMostGridRows = 65535;
  return {dim3(ceil_div<int64_t>(view.rows, kThreads),
               std::min(ceil_div<int64_t>(view.cols, 4), kMostGridRows), items),
          kThreads};
}

// The copy keeps the layout, since the schemes read either.
template <int kRows, class R>
View<const R> copy_of(const Queue& queue, const View<const Complex<R>>& from, int64_t items,
                      Arena& arena) {
  const int64_t rows = kRows * from.rows;
  const int64_t terms = 2 * from.cols;
  R* data = arena.take<R>(items * rows * terms);
  const View<R> to = from.column_major() ? View<R>{data, rows, terms, 1, rows, rows * terms}
                                         : View<R>{data, rows, terms, terms, 1, rows * terms};
  launch(queue, embed_kernel<kRows, R>, grid_for(from.stored(), items), from, to);
  return to.as_const();
}

}  // namespace

template <class R>
Product<R> embed(const Queue& queue, const Product<Complex<R>>& p, void* scratch) {
  Arena arena(scratch);
  const View<const R> a = copy_of<2>(queue, p.a, p.batch, arena);
  const View<const R> b =
      p.b.row_step == 1 && p.b.col_step >= p.k() && !p.b.conjugated
          ? View<const R>{&p.b.data->re, 2 * p.k(), p.n(), 1, 2 * p.b.col_step, 2 * p.b.batch_step}
          : copy_of<1>(queue, p.b.transposed(), p.batch, arena).transposed();
  const View<R> c{&p.c.data->re,
                  2 * p.m(),
                  p.n(),
                  1,
                  2 * p.c.col_step,
                  2 * p.c.batch_step,
                  p.c.region.with_rows_doubled()};
  return {{p.alpha.re, a, b, p.beta.re, c, p.batch}};
}

template <class R>
void apply_scalars(const Queue& queue, const Product<Complex<R>>& p, const View<Complex<R>>& sums) {
  launch(queue, scalars_kernel<Complex<R>>, grid_for(p.c, p.batch), p, sums);
}

#define GM_INSTANTIATE(R)                                                     \
  template Product<R> embed(const Queue&, const Product<Complex<R>>&, void*); \
  template void apply_scalars(const Queue&, const Product<Complex<R>>&, const View<Complex<R>>&);
GM_FOR_EACH_REAL_TYPE(GM_INSTANTIATE)

}  // namespace gm::gpu::tensor
