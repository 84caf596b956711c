// Float from FP16: each scaled element is a high half plus a low half, and the product is
// low x high + high x low + high x high.
#include <cuda_fp16.h>

#include "gpu/tensor/exchange.cuh"
#include "gpu/tensor/fp16_store.cuh"
#include "gpu/tensor/schemes.h"
#include "gpu/tensor/survey.cuh"

namespace gm::gpu::tensor {
namespace {

constexpr int kStepDepth = Slab<float>::kDepth;  // a step is 32 high halves, then 32 low ones
constexpr int kClusterWarps = kClusterBlocks * kConsumerWarps;

struct HalfPacker {
  static constexpr bool kPacks = true;
  Packed x, y;

  // A NaN from an unfit row stays in its own row or column of D, whose cells are refused.
  __device__ void pack(Side side, int item, int row, int step, float unit,
                       const float (&values)[kStepDepth]) const {
    const float scale = unit == 0 ? 0 : power_of_two<float>(largest_shift(unit, kScaledUnit));
    const Packed& out = side == Side::kX ? x : y;
#pragma unroll
    for (int piece = 0; piece < kStepPieces / 2; ++piece) {
      __half2 high[4];
      __half2 low[4];
#pragma unroll
      for (int pair = 0; pair < 4; ++pair) {
        const float first = values[8 * piece + 2 * pair] * scale;
        const float second = values[8 * piece + 2 * pair + 1] * scale;
        high[pair] = __floats2half2_rn(first, second);
        low[pair] =
            __floats2half2_rn(first - __low2float(high[pair]), second - __high2float(high[pair]));
      }
      char* first = out.at(item, row, step * kStepPieces);
      *reinterpret_cast<uint4*>(first + piece * kPieceStride) = bit_cast<uint4>(high);
      *reinterpret_cast<uint4*>(first + (piece + kStepPieces / 2) * kPieceStride) =
          bit_cast<uint4>(low);
    }
  }
};

template <int kWidth>
struct HalfConsumer {
  static constexpr int kTileWidth = kWidth;
  static constexpr int kCount = RowWriter<kWidth>::kCount;
  using WarpBuffer = typename RowWriter<kWidth>::Buffer;

  HalfOutput out;
  Exchange exchange;
  bool starts_early;  // before the verdict: that saves a short product time, and wastes little

  // The certificate's kernel lets this one start only when the operands are packed.
  __device__ int planes() const {
    if (starts_early) return 1;
    await_earlier_kernels();
    return out.verdicts.scheme_runs() ? 1 : 0;
  }

  __device__ void operator()(Feed<HalfConsumer>& feed, const Job& job) const {
    const RowWriter<kWidth> writer(out, feed.buffer(), job.plane, feed.first_row(job),
                                   job.y_tile * kWidth);
    const int prefetch_step = max(job.first_step, job.end_step - 6);
    float total[kCount] = {};
    float part[kCount];
    for (int step = job.first_step; step < job.end_step; ++step) {
      const auto [x, y] = feed.acquire();
      // Tensor cores truncate as they add. So the small terms go first, and after each step the sum
      // moves to ordinary registers, which round to nearest.
      wgmma::begin();
      wgmma::multiply(part, x.slice(2), y.slice(0), false);
      wgmma::multiply(part, x.slice(3), y.slice(1), true);
      wgmma::multiply(part, x.slice(0), y.slice(2), true);
      wgmma::multiply(part, x.slice(1), y.slice(3), true);
      wgmma::multiply(part, x.slice(0), y.slice(0), true);
      wgmma::multiply(part, x.slice(1), y.slice(1), true);
      wgmma::commit();
      feed.pass_turn();
      if (step == prefetch_step) writer.prefetch();
      wgmma::wait<0>();
      feed.release();
#pragma unroll
      for (int i = 0; i < kCount; ++i) total[i] += wgmma::settled(part[i]);
    }
    if (!writer.await_verdict()) return;
    const int meeting = job.split_tile * kClusterWarps + feed.warp();
    if (job.split_tile >= 0 && !exchange.gather(total, meeting, job.part)) return;
    if (out.p.reads_output()) {
      writer.template store<true>(total);
    } else {
      writer.template store<false>(total);
    }
  }
};

constexpr int kNarrowest = 128;
constexpr int kWidest = 192;

// Wide tiles are the most efficient, and narrow ones may fill the last round better.
int best_width(const Card& card, const Packed& x, const Packed& y, const RowProduct<float>& p) {
  constexpr int kOverheadPerStep = 24;  // in columns of the tile
  const auto time = [&](int width) {
    TileOrder order = all_tiles(x.rows, y.rows, width, p.batch);
    order.count = order.count_in(p.d().region);
    const Schedule schedule = with_best_split({order, x.steps}, cluster_count(card));
    return std::pair(duration(schedule, cluster_count(card)) * (width + kOverheadPerStep), width);
  };
  return std::min({time(kWidest), time(160), time(kNarrowest)}).second;
}

// There is room for any width, since the blocks at the edges of a product may get another.
struct Workspace {
  Checklist<float> checklist;
  HalfPacker packer;
  uint4* parts;  // of the tiles that are split along k
  int* tile_list;

  Workspace(Arena& arena, const Card& card, const Extents& extents)
      : checklist(arena, extents, cluster_count(card) * kClusterWarps) {
    const int steps = ceil_div(static_cast<int>(extents.depth), kStepDepth);
    packer.x = take_planes(arena, static_cast<int>(extents.items), extents.x, steps);
    packer.y = take_planes(arena, static_cast<int>(extents.items), extents.y, steps);
    parts = arena.take<uint4>(int64_t{checklist.scheme_meetings} * kWarpRows * kWidest / 4);
    tile_list = arena.take<int>(all_tiles(packer.x.rows, packer.y.rows, kNarrowest).count);
  }
};

template <int kWidth>
void multiply(const Queue& queue, const RowProduct<float>& p, const Workspace& space,
              const Schedule& schedule) {
  const Checklist<float>& checklist = space.checklist;
  run_mainloop(queue, space.packer.x, space.packer.y, schedule, 1,
               &checklist.verdicts.totals->finished_jobs,
               HalfConsumer<kWidth>{{p, checklist.x.sizes, checklist.y.sizes, checklist.verdicts},
                                    {space.parts, checklist.scheme_arrivals(), schedule.parts},
                                    schedule.jobs(1) <= cluster_count(queue.card())});
}

}  // namespace

int64_t Fp16Split::scratch_bytes(const Card& card, const Extents& extents, int64_t /*budget*/) {
  Arena arena;
  const Workspace measured(arena, card, extents);
  return arena.used();
}

Verdicts Fp16Split::run(const Queue& queue, const RowProduct<float>& p, void* scratch,
                        int64_t /*bytes*/, double cost) {
  Arena arena(scratch);
  Workspace space(arena, queue.card(), p.extents());
  HalfPacker& packer = space.packer;
  if (p.is_gram()) packer.y = packer.x;
  const int width = best_width(queue.card(), packer.x, packer.y, p);
  const TileOrder order = within(queue, all_tiles(packer.x.rows, packer.y.rows, width, p.batch),
                                 p.d().region, space.tile_list);
  const Schedule schedule = with_best_split({order, packer.x.steps}, cluster_count(queue.card()));
  check_data(queue, p, space.checklist, packer, fp16_requirements(static_cast<int>(p.x().cols)),
             cost);
  switch (width) {
    case kNarrowest: multiply<kNarrowest>(queue, p, space, schedule); break;
    case kWidest: multiply<kWidest>(queue, p, space, schedule); break;
    default: multiply<160>(queue, p, space, schedule);
  }
  return space.checklist.verdicts;
}

}  // namespace gm::gpu::tensor
