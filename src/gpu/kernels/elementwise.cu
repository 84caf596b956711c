#include <algorithm>
#include <cub/block/block_reduce.cuh>

#include "gpu/kernels/kernels.h"
#include "gpu/launch.cuh"

namespace gm::gpu {
namespace {

constexpr int kThreads = 256;

template <class Visit>
__device__ void for_each_index(int64_t count, Visit visit) {
  const int64_t step = int64_t{gridDim.x} * kThreads;
  for (int64_t i = int64_t{blockIdx.x} * kThreads + threadIdx.x; i < count; i += step) visit(i);
}

Grid grid_for(const Queue& queue, int64_t count) {
  const int64_t blocks = std::min<int64_t>(ceil_div<int64_t>(count, kThreads),
                                           int64_t{64} * queue.card().multiprocessors);
  return {static_cast<unsigned>(blocks), kThreads};
}

template <class T>
__global__ void scale_kernel(Scale<T> p) {
  await_earlier_kernels();
  for_each_index(p.c.size() * p.batch, [&](int64_t index) {
    T& entry = p.c.item(index / p.c.size())(index % p.m(), index / p.m() % p.n());
    p.apply(entry, false);
  });
}

template <class T>
__global__ void hadamard_kernel(Hadamard<T> p) {
  await_earlier_kernels();
  for_each_index(p.c.size(), [&](int64_t index) {
    const int64_t i = index % p.m();
    const int64_t j = index / p.m();
    p.update(p.c(i, j), p.a.value(i, j) * p.b.value(i, j));
  });
}

template <class T>
__global__ void dot_kernel(Dot<T> p) {
  await_earlier_kernels();
  T sum = 0;
  for_each_index(p.a.size(), [&](int64_t index) {
    sum += p.a.value(index % p.a.rows, index / p.a.rows) * p.b(index % p.a.rows, index / p.a.rows);
  });
  sum = cub::BlockReduce<T, kThreads>().Sum(sum);
  if (threadIdx.x == 0) p.update(*p.c.data, sum);
}

}  // namespace

template <class T>
void scale(Queue& queue, const Scale<T>& p) {
  if (!p.c.region.is_whole()) return scale_region(queue, p);
  launch(queue, scale_kernel<T>, grid_for(queue, p.c.size() * p.batch), p);
}

template <class T>
void hadamard(Queue& queue, const Hadamard<T>& p) {
  launch(queue, hadamard_kernel<T>, grid_for(queue, p.c.size()), p);
}

template <class T>
void dot(Queue& queue, const Dot<T>& p) {
  launch(queue, dot_kernel<T>, {1, kThreads}, p);
}

#define GM_INSTANTIATE(T)                             \
  template void scale(Queue&, const Scale<T>&);       \
  template void hadamard(Queue&, const Hadamard<T>&); \
  template void dot(Queue&, const Dot<T>&);
GM_FOR_EACH_TYPE(GM_INSTANTIATE)

}  // namespace gm::gpu
