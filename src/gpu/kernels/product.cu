// Products whose time goes into moving their operands: thin, batched or small ones.
#include <climits>

#include "core/recent_tilings.h"
#include "gpu/kernels/kernels.h"
#include "gpu/kernels/output.cuh"
#include "gpu/kernels/partial_sums.h"
#include "gpu/kernels/workers.cuh"

namespace gm::gpu {
namespace {

template <class T, int kPatch>
using PatchFor = std::conditional_t<kPatches[kPatch].mma,
                                    MmaPatch<T, kPatches[kPatch].rows, kPatches[kPatch].cols>,
                                    FmaPatch<T, kPatches[kPatch].rows, kPatches[kPatch].cols>>;
template <class T, int kPatch, bool kOneStep>
constexpr int kResidentBlocks =
    kPatches[kPatch].resident_threads(kOneStep, kIsComplex<T>) / kMostProductThreads;

// Other cards compile this whole file from PTX on first use, and never run the mma kernels. Ending
// those at once leaves out most of that work.
template <int kPatch>
__device__ void require_instructions() {
#if __CUDA_ARCH__ < 900
  if constexpr (kPatches[kPatch].mma) {
    __trap();
    __builtin_unreachable();
  }
#endif
}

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
    return {p_, t_, task, place_.extent(), a_tile_, b_tile_};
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

  __device__ const Place& place() const { return place_; }

 private:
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
__global__ void __launch_bounds__(kMostProductThreads, (kResidentBlocks<T, kPatch, true>))
    one_step_kernel(const __grid_constant__ Product<T> p,
                    const __grid_constant__ ProductTiling<T> t, int64_t /*split_step*/) {
  using Patch = PatchFor<T, kPatch>;
  require_instructions<kPatch>();
  const Block<T> block(p, t, 0);
  await_earlier_kernels();
  if (!block.place().meets(p.c.region)) return;
  block.template start_loading_step<Cache::kUse>(0, t.depth);
  const Output<T> output(p, t, block.place(), 0);
  output.start_loading_old();
  const Shared<T> sums = output.sums();
  const int tasks = t.slices * t.patch_rows.value() * t.patch_cols.value() * t.grid.tile.items;
  await_copies();
#pragma unroll 1
  for (int first = 0; first < tasks; first += blockDim.x / Patch::kThreads) {
    Worker<T, Patch> worker = block.template worker<Patch>(first);
    worker.add_step(0, t.depth);
    worker.write(sums);
  }
  output.finish();
}

// Each worker keeps one patch while the steps take turns in two stages. The splits of a tile
// take turns along k, so that together they read one stretch of memory.
template <class T, int kPatch>
__global__ void __launch_bounds__(kMostProductThreads, (kResidentBlocks<T, kPatch, false>))
    many_steps_kernel(const __grid_constant__ Product<T> p,
                      const __grid_constant__ ProductTiling<T> t, int64_t split_step) {
  using Patch = PatchFor<T, kPatch>;
  require_instructions<kPatch>();
  Block<T> block(p, t, int64_t{blockIdx.y} * t.depth);
  Worker<T, Patch> worker = block.template worker<Patch>(0);
  const auto depth_of = [&](int64_t step) { return step + 1 == t.steps ? t.last_depth : t.depth; };
  const Output<T> output(p, t, block.place(), blockIdx.y * split_step);
  await_earlier_kernels();
  if (!block.place().meets(p.c.region)) return;
  output.start_loading_old();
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
  worker.write(output.sums());
  output.finish();
}

template <class T>
using ProductKernel = void (*)(Product<T>, ProductTiling<T>, int64_t);

template <class T, int kPatch = 0>
ProductKernel<T> kernel_for(const ProductTiling<T>& t) {
  if constexpr (kPatch == kPatches.size()) {
    return nullptr;
  } else {
    if constexpr (!kIsComplex<T> || kPatches[kPatch].suits_complex()) {
      if (t.patch == kPatch)
        return t.steps == 1 ? one_step_kernel<T, kPatch> : many_steps_kernel<T, kPatch>;
    }
    return kernel_for<T, kPatch + 1>(t);
  }
}

}  // namespace

template <class T>
void multiply_tiles(Queue& queue, Kernel kernel, const Product<T>& product) {
  const Product<T> p = upright(product);
  const ProductTiling<T>& tiling = recent_tiling(kernel, p, queue.card());
  if (tiling.grid.count() > INT_MAX) {
    return halve_batch(queue, p, [kernel](Queue& same, const Product<T>& half) {
      multiply_tiles(same, kernel, half);
    });
  }
  with_splits(queue, p, tiling.splits, [&](const Product<T>& parts, int splits, int64_t step) {
    ProductTiling<T> t = splits > 1 ? with_output(tiling, parts) : tiling;
    t.splits = splits;
    launch(queue, kernel_for(t),
           {dim3(t.grid.count(), splits), dim3(t.threads), static_cast<size_t>(t.shared_bytes)},
           parts, t, step);
  });
}

#define GM_INSTANTIATE(T) template void multiply_tiles(Queue&, Kernel, const Product<T>&);
GM_FOR_EACH_TYPE(GM_INSTANTIATE)

}  // namespace gm::gpu
