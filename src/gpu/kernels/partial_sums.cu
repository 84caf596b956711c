#include "gpu/kernels/partial_sums.h"
#include "gpu/kernels/tile.cuh"

namespace gm::gpu {
namespace {

constexpr int kThreads = 256;

// A block takes `width` adjacent entries of C, and its threads share each entry's parts.
template <class T>
__global__ void __launch_bounds__(kThreads)
    add_parts_kernel(Operands<T> p, const T* first, int64_t step, int parts, int width) {
  const int thread = thread_index();
  const int64_t entry = int64_t{blockIdx.x} * width + thread % width;
  const int64_t item = entry / p.c.size();
  const int64_t i = entry % p.m();
  const int64_t j = entry / p.m() % p.n();
  const bool exists = item < p.batch && p.c.region.contains(i, j);
  await_earlier_kernels();
  T sum = 0;
  if (exists) {
#pragma unroll 8
    for (int part = thread / width; part < parts; part += kThreads / width) {
      sum += first[part * step + entry];
    }
  }
  sum = sum_over_block(sum, width);
  if (exists && thread < width) Product<T>{p}.update_at(item, i, j, sum);
}

}  // namespace

template <class T>
PartialSums<T>::PartialSums(Queue& queue, const Operands<T>& p, int parts)
    : queue_(queue),
      p_(p),
      parts_(parts),
      step_(round_up<int64_t>(p.c.size() * p.batch, kSlotElements<T>)),
      scratch_(queue, step_ * parts * int64_t{sizeof(T)}) {}

template <class T>
void PartialSums<T>::add_up() const {
  // A thread's loads are all in flight at once if it has no more than 8.
  int width = kThreads;
  while (width > 1 && parts_ * width > 8 * kThreads) width /= 2;
  const Grid grid{dim3(ceil_div<int64_t>(step_, width)), kThreads, kThreads * sizeof(T)};
  launch(queue_, add_parts_kernel<T>, grid, p_, first().data, step_, parts_, width);
}

#define GM_INSTANTIATE(T) template class PartialSums<T>;
GM_FOR_EACH_TYPE(GM_INSTANTIATE)

}  // namespace gm::gpu
