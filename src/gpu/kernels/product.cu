// Products whose time goes into moving their operands: thin, batched or small ones.
#include <climits>
#include <utility>

#include "core/recent_tilings.h"
#include "gpu/kernels/kernels.h"
#include "gpu/kernels/partial_sums.h"
#include "gpu/kernels/workers.cuh"

namespace gm::gpu {
namespace {

template <class T, int kPatch>
using PatchFor = std::conditional_t<kPatches[kPatch].mma,
                                    MmaPatch<T, kPatches[kPatch].rows, kPatches[kPatch].cols>,
                                    FmaPatch<T, kPatches[kPatch].rows, kPatches[kPatch].cols>>;
template <int kPatch, bool kOneStep>
constexpr int kResidentBlocks = kPatches[kPatch].resident_threads(kOneStep) / kMostProductThreads;

// One block's part of a product.
template <class T>
class Block {
 public:
  // A step's depth is a multiple of a slot, so all steps have the misalignment of the first.
  __device__ Block(const Product<T>& p, const ProductTiling<T>& t, int64_t first_term)
      : p_(p),
        t_(t),
        place_(t.grid, blockIdx.x),
        a_(opaque(&p.a.item(place_.item())(place_.row(), first_term))),
        b_(opaque(&p.b.item(place_.item())(first_term, place_.col()))),
        a_tile_(tile_in(Shared<T>::start() + t.stages_at, a_)),
        b_tile_(tile_in(Shared<T>::start() + t.stages_at + t.a.elements(), b_)) {}

  template <class Patch>
  __device__ Worker<T, Patch> worker(int first_task) const {
    const int task = first_task + static_cast<int>(threadIdx.x / Patch::kThreads);
    return {t_, task, place_.extent(), a_tile_, b_tile_};
  }

  // The stage lies `offset` after the first.
  template <Cache kCacheForA>
  __device__ void start_loading_step(int offset, int depth) const {
    const auto [rows, cols, items] = place_.extent();
    start_loading<kCacheForA>(t_.a, a_tile_ + offset, a_, {rows, depth, items});
    start_loading(t_.b, b_tile_ + offset, b_, {depth, cols, items});
  }
  __device__ void skip_terms(int64_t terms) {
    a_ = opaque(a_ + terms * p_.a.col_step);
    b_ = opaque(b_ + terms * p_.b.row_step);
  }

  __device__ T* output() const { return place_.origin_in(p_.c); }
  __device__ Shared<T> sums(T* c) const { return tile_in(Shared<T>::start() + t_.sums_at, c); }

  __device__ void start_loading_output(T* c) const {
    if (p_.reads_output()) start_loading(t_.c, sums(c) + -t_.c.elements(), c, place_.extent());
  }

  __device__ void store_output(T* c) const {
    __syncthreads();
    if (t_.copies > 1) add_copies();
    store(p_, t_.c, sums(c), c, place_.extent());
  }

 private:
  // It adds the padding too, which nothing reads.
  __device__ void add_copies() const {
#pragma unroll 1
    for (int index = thread_index(); index < t_.c.elements(); index += thread_count()) {
      const Shared<T> first = Shared<T>::start() + t_.sums_at + index;
      T sum = *first;
#pragma unroll 1
      for (int copy = 1; copy < t_.copies; ++copy) sum += *(first + copy * t_.c.elements());
      *first = sum;
    }
    __syncthreads();
  }

  const Product<T>& p_;
  const ProductTiling<T>& t_;
  Place place_;
  const T* a_;
  const T* b_;
  Shared<T> a_tile_, b_tile_;
};

// All of k fits in shared memory, and each worker takes patch after patch. A block does one thing
// at a time; the multiprocessor's other blocks keep the memory busy meanwhile.
template <class T, int kPatch>
__global__ void __launch_bounds__(kMostProductThreads, (kResidentBlocks<kPatch, true>))
    one_step_kernel(const __grid_constant__ Product<T> p,
                    const __grid_constant__ ProductTiling<T> t, int64_t /*split_step*/) {
  using Patch = PatchFor<T, kPatch>;
  const Block<T> block(p, t, 0);
  await_earlier_kernels();
  block.template start_loading_step<Cache::kUse>(0, t.depth);
  T* c = block.output();
  block.start_loading_output(c);
  const Shared<T> sums = block.sums(c);
  const int tasks = t.slices * t.patch_rows.value() * t.patch_cols.value() * t.grid.tile.items;
  await_copies();
#pragma unroll 1
  for (int first = 0; first < tasks; first += blockDim.x / Patch::kThreads) {
    Worker<T, Patch> worker = block.template worker<Patch>(first);
    worker.add_step(0, t.depth);
    worker.write(sums);
  }
  block.store_output(c);
}

// Each worker keeps one patch while the steps take turns in two stages. The splits of a tile
// take turns along k, so that together they read one stretch of memory.
template <class T, int kPatch>
__global__ void __launch_bounds__(kMostProductThreads, (kResidentBlocks<kPatch, false>))
    many_steps_kernel(const __grid_constant__ Product<T> p,
                      const __grid_constant__ ProductTiling<T> t, int64_t split_step) {
  using Patch = PatchFor<T, kPatch>;
  Block<T> block(p, t, int64_t{blockIdx.y} * t.depth);
  Worker<T, Patch> worker = block.template worker<Patch>(0);
  const auto depth_of = [&](int64_t step) { return step + 1 == t.steps ? t.last_depth : t.depth; };
  T* c = block.output() + blockIdx.y * split_step;
  await_earlier_kernels();
  block.start_loading_output(c);
  int offset = 0;
#pragma unroll 1
  for (int64_t next = blockIdx.y; next < t.steps + t.splits; next += t.splits) {
    await_copies();
    if (next < t.steps) {
      block.template start_loading_step<Cache::kUseIfUnaligned>(offset, depth_of(next));
    }
    block.skip_terms(t.splits * t.depth);
    offset = t.stage_elements - offset;
    if (next >= t.splits) worker.add_step(offset, depth_of(next - t.splits));
  }
  __syncthreads();
  worker.write(block.sums(c));
  block.store_output(c);
}

template <class T, int... kPatch>
auto kernel_for(const ProductTiling<T>& t, std::integer_sequence<int, kPatch...> /*patches*/) {
  constexpr std::array kOneStep{one_step_kernel<T, kPatch>...};
  constexpr std::array kManySteps{many_steps_kernel<T, kPatch>...};
  return (t.steps == 1 ? kOneStep : kManySteps)[t.patch];
}

template <class T>
void launch_product(Queue& queue, const Product<T>& p, const ProductTiling<T>& t,
                    int64_t split_step) {
  const Grid grid{dim3(t.grid.count(), t.splits), dim3(t.threads),
                  static_cast<size_t>(t.shared_bytes)};
  launch(queue, kernel_for(t, std::make_integer_sequence<int, kPatches.size()>()), grid, p, t,
         split_step);
}

}  // namespace

template <class T>
void multiply_tiles(Queue& queue, Kernel kernel, const Product<T>& product) {
  const Product<T> p = upright(product);
  ProductTiling<T> t = recent_tiling(kernel, p, queue.card());
  if (t.grid.count() > INT_MAX) {  // only a batch has more tiles than a grid has blocks
    multiply_tiles(queue, kernel, p.items(0, p.batch / 2));
    multiply_tiles(queue, kernel, p.items(p.batch / 2, p.batch - p.batch / 2));
    return;
  }
  if (t.splits > 1) {
    const PartialSums<T> partial(queue, p, t.splits);
    if (partial) {
      const Product<T> parts{{T(1), p.a, p.b, T(0), partial.first(), p.batch}};
      launch_product(queue, parts, with_output(t, parts), partial.step());
      partial.add_up();
      return;
    }
    t.splits = 1;
  }
  launch_product(queue, p, t, 0);
}

#define GM_INSTANTIATE(T) template void multiply_tiles(Queue&, Kernel, const Product<T>&);
GM_FOR_EACH_REAL_TYPE(GM_INSTANTIATE)

}  // namespace gm::gpu
