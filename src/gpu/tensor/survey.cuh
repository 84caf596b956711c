// The first kernel of every scheme: it measures each row of X and Y, and gathers the evidence for
// the certificate. A scheme whose packing does not depend on the verdict packs here too.
#pragma once
#include "gpu/tensor/barrier.cuh"
#include "gpu/tensor/piece.cuh"
#include "gpu/tensor/slab.cuh"
#include "gpu/tensor/strassen.h"
#include "gpu/tensor/verdicts.h"

namespace gm::gpu::tensor {

constexpr int kSurveyWarps = 8;
constexpr int kMostSurveyBlocks = 8;  // in a cluster, which shares one strip

// Merges the tallies of one row from all the cluster's warps, in a fixed order. It serves twice.
template <class T>
class TallyExchange {
 public:
  __device__ void initialise() {
    for (int round = 0; threadIdx.x == 0 && round < kRounds; ++round) {
      initialise_barrier(&arrived_[round], 1);
      cuda::ptx::mbarrier_arrive_expect_tx(cuda::ptx::sem_release, cuda::ptx::scope_cta,
                                           cuda::ptx::space_shared, &arrived_[round],
                                           cluster_blocks() * uint32_t{sizeof of_warp_[0]});
    }
    cluster_arrive();
  }

  __device__ Tally<T> merge(int round, const Tally<T>& mine) {
    const int warp = warp_id();
    if (round > 0) __syncthreads();
    of_warp_[warp][lane_id()] = mine;
    __syncthreads();
    if (round == 0) cluster_wait();
    if (cluster_blocks() == 1) return merged(of_warp_, kSurveyWarps);
    if (warp < cluster_blocks()) {  // each warp sends to one block
      const auto words = bit_cast<std::array<uint32_t, 4>>(merged(of_warp_, kSurveyWarps));
      asm volatile(
          "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32"
          " [%0], {%1, %2, %3, %4}, [%5];" ::"r"(
              address_in_block(&of_block_[round][cluster_rank()][lane_id()], warp)),
          "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]),
          "r"(address_in_block(&arrived_[round], warp))
          : "memory");
    }
    await_phase(&arrived_[round], 0);
    return merged(of_block_[round], cluster_blocks());
  }

 private:
  static constexpr int kRounds = 2;

  static __device__ Tally<T> merged(const Tally<T> (*tallies)[kStripRows], int count) {
    Tally<T> sum = tallies[0][lane_id()];
    for (int i = 1; i < count; ++i) sum.merge(tallies[i][lane_id()]);
    return sum;
  }

  Tally<T> of_warp_[kSurveyWarps][kStripRows];
  Tally<T> of_block_[kRounds][kMostSurveyBlocks][kStripRows];
  uint64_t arrived_[kRounds];
};

// A Packer has kPacks and, if it packs, pack(side, item, row, slab, unit, values).
template <class T, class Packer>
__global__ __launch_bounds__(kSurveyWarps* kWarpSize,
                             3) void survey_kernel(const __grid_constant__ RowProduct<T> p,
                                                   const __grid_constant__ Checklist<T> checklist,
                                                   const __grid_constant__ Packer packer) {
  constexpr int kDepth = Slab<T>::kDepth;
  __shared__ Slab<T> slabs[kSurveyWarps];
  __shared__ TallyExchange<T> exchange;
  exchange.initialise();
  await_earlier_kernels();
  if (blockIdx.x == 0 && blockIdx.y == 0) {
    if (threadIdx.x == 0) *checklist.verdicts.totals = {};
    for (unsigned i = threadIdx.x; i < checklist.meetings(); i += kSurveyWarps * kWarpSize)
      checklist.verdicts.arrivals[i] = 0;
  }

  const int x_strips = checklist.x.evidence.magnitudes.rows / kStripRows;
  const auto index = static_cast<int>(blockIdx.x) / cluster_blocks();
  const Side side = index < x_strips ? Side::kX : Side::kY;
  const int strip = side == Side::kX ? index : index - x_strips;
  const auto item = static_cast<int>(blockIdx.y);
  const View<const T>& operand = side == Side::kX ? p.x() : p.y();
  const auto& out = side == Side::kX ? checklist.x : checklist.y;
  const int row = strip * kStripRows + lane_id();
  const auto depth = static_cast<int>(operand.cols);
  const int slab_count = ceil_div(depth, kDepth);
  const int warp = cluster_rank() * kSurveyWarps + warp_id();
  const int warps = cluster_blocks() * kSurveyWarps;
  Slab<T>& buffer = slabs[warp_id()];
  const auto fetch = [&](int slab) {
    if (slab < slab_count) buffer.fetch(operand.item(item), strip * kStripRows, slab * kDepth);
  };

  T values[kDepth] = {};
  const auto take = [&](int slab) {
    buffer.read(values);
    fetch(slab + warps);
  };
  const int stride = sample_stride(depth);
  const auto write = [&](int slab, const RowFacts<T>& facts) {
    if constexpr (Packer::kPacks) packer.pack(side, item, row, slab, facts.unit, values);
    if ((slab & (stride - 1)) != 0) return;
    constexpr int kPieces = kDepth / kPieceBytes;
#pragma unroll
    for (int piece = 0; piece < kPieces; ++piece) {
      *reinterpret_cast<uint4*>(out.evidence.magnitudes.at(
          item, row, slab / stride * kPieces + piece)) = make_piece([&](int i) {
        return magnitude_byte(values[piece * kPieceBytes + i], facts.gain);
      });
    }
  };

  fetch(warp);
  if (warp < slab_count) take(warp);
  Tally<T> tally = Tally<T>::empty();
  tally.add(values);
  RowFacts<T> facts = facts_of(exchange.merge(0, tally), depth);
  if (warp < slab_count) write(warp, facts);
  if (slab_count > warps) {
    for (int slab = warp + warps; slab < slab_count; slab += warps) {
      take(slab);
      tally.add(values);
      write(slab, facts);
    }
    const RowFacts<T> whole = facts_of(exchange.merge(1, tally), depth);
    if (__all_sync(kWholeWarp, foretells(facts, whole))) {
      facts = as_scaled_by(facts, whole);
    } else {
      facts = whole;
      const bool writes = Packer::kPacks || warp % stride == 0;
      if (writes) fetch(warp);
      for (int slab = warp; writes && slab < slab_count; slab += warps) {
        take(slab);
        write(slab, facts);
      }
    }
  }

  if (warp == 0) {
    const int place = out.evidence.first_row(item) + row;
    out.sizes[place] = Packer::kPacks ? facts.unit : facts.norm;
    out.evidence.weights[place] = facts.weight;
    // As integers, the cosines keep their order, and kUnfit is below them all.
    const int least = __reduce_min_sync(kWholeWarp, __float_as_int(facts.cosine));
    if (lane_id() == 0) out.evidence.cosines[place / kStripRows] = __int_as_float(least);
  }
}

// The blocks that share a strip. More of them fill the GPU, but each pays for two exchanges.
inline unsigned survey_cluster(const Card& card, int64_t strips, int slabs) {
  const bool pairs_run_at_once = 2 * strips <= 3 * int64_t{card.multiprocessors};
  if (slabs <= (pairs_run_at_once ? 1 : 4) * kSurveyWarps) return 1;
  int blocks = 2;
  for (; blocks < kMostSurveyBlocks; blocks *= 2) {
    const int slabs_each = ceil_div(slabs, blocks * kSurveyWarps);
    const int64_t doubled = 2 * blocks * strips;
    const bool uses_idle_room = slabs_each > 1 && doubled <= card.multiprocessors;
    const bool evens_the_load = slabs_each >= 8 && doubled <= 8 * int64_t{card.multiprocessors};
    if (!uses_idle_room && !evens_the_load) break;
  }
  return blocks;
}

// Surveys the operands, and judges each cell of D. `cost` is from scheme_cost().
template <class T, class Packer>
void check_data(const Queue& queue, const RowProduct<T>& p, Checklist<T>& checklist,
                const Packer& packer, const Requirements& requirements, double cost) {
  Verdicts& verdicts = checklist.verdicts;
  verdicts.cells = within(queue, verdicts.cells, p.d().region, checklist.cell_list);
  verdicts.most_refused =
      std::min(verdicts.cells.count - 1, static_cast<int>(verdicts.cells.count * (1 - cost)));
  if (p.is_gram()) checklist.y = checklist.x;
  const int slabs = ceil_div(static_cast<int>(p.x().cols), Slab<T>::kDepth);
  const Evidence& x = checklist.x.evidence;
  const Evidence& y = checklist.y.evidence;
  const int strips = (x.magnitudes.rows + (p.is_gram() ? 0 : y.magnitudes.rows)) / kStripRows;
  const unsigned cluster = survey_cluster(queue.card(), strips * p.batch, slabs);
  launch(queue, survey_kernel<T, Packer>,
         {dim3(strips * cluster, p.batch), kSurveyWarps * kWarpSize, 0, cluster}, p, checklist,
         packer);
  certify(queue, x, y, requirements, verdicts);
}

}  // namespace gm::gpu::tensor
