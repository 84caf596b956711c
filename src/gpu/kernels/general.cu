// Plain kernels for rare cases that neither cuBLAS nor the tuned kernels take.
#include <algorithm>

#include "gpu/kernels/kernels.h"
#include "gpu/launch.cuh"

namespace gm::gpu {
namespace {

constexpr int kWarps = 16;

// A block takes 32 rows of one column at a time.
template <class T>
Grid grid_for(const Queue& queue, const Operands<T>& p, int warps) {
  const int64_t runs = ceil_div<int64_t>(p.m(), kWarpSize) * p.n() * p.batch;
  const int64_t blocks = std::min<int64_t>(runs, int64_t{128} * queue.card().multiprocessors);
  return {dim3(blocks), dim3(kWarpSize, warps)};
}

// Calls visit(item, i, j, whether C has that entry) in every thread.
template <class T, class Visit>
__device__ void for_each_entry(const Operands<T>& p, Visit visit) {
  const auto runs = ceil_div<int64_t>(p.m(), kWarpSize);
  for (int64_t run = blockIdx.x; run < runs * p.n() * p.batch; run += gridDim.x) {
    const int64_t i = run % runs * kWarpSize + threadIdx.x;
    const int64_t j = run / runs % p.n();
    visit(run / runs / p.n(), i, j, i < p.m() && p.c.region.contains(i, j));
  }
}

template <class T>
__global__ void scale_region_kernel(const __grid_constant__ Scale<T> p) {
  await_earlier_kernels();
  for_each_entry(p, [&](int64_t item, int64_t i, int64_t j, bool inside) {
    if (inside) p.apply(p.c.item(item)(i, j), p.c.region.is_real_at(i, j));
  });
}

// The warps of a block share the terms of each entry.
template <class T>
__global__ void loop_kernel(const __grid_constant__ Product<T> p) {
  __shared__ T sums[kWarps][kWarpSize];
  await_earlier_kernels();
  for_each_entry(p, [&](int64_t item, int64_t i, int64_t j, bool inside) {
    T sum = 0;
#pragma unroll 4
    for (int64_t l = threadIdx.y; inside && l < p.k(); l += kWarps) {
      sum += p.a.item(item).value(i, l) * p.b.item(item).value(l, j);
    }
    sums[threadIdx.y][threadIdx.x] = sum;
    __syncthreads();
    if (inside && threadIdx.y == 0) {
      for (int warp = 1; warp < kWarps; ++warp) sum += sums[warp][threadIdx.x];
      p.update_at(item, i, j, sum);
    }
    __syncthreads();
  });
}

}  // namespace

template <class T>
void scale_region(Queue& queue, const Scale<T>& p) {
  launch(queue, scale_region_kernel<T>, grid_for(queue, p, 1), p);
}

template <class T>
void multiply_in_loops(Queue& queue, const Product<T>& p) {
  launch(queue, loop_kernel<T>, grid_for(queue, p, kWarps), p);
}

#define GM_INSTANTIATE(T)                              \
  template void scale_region(Queue&, const Scale<T>&); \
  template void multiply_in_loops(Queue&, const Product<T>&);
GM_FOR_EACH_TYPE(GM_INSTANTIATE)

}  // namespace gm::gpu
