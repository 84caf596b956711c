// The first kernel of every scheme: it measures each row of X and Y, and gathers the evidence for
// the certificate. A scheme whose packing does not depend on the verdict packs here too, while the
// rows are still in registers or L2.
#pragma once
#include "gpu/tensor/barrier.cuh"
#include "gpu/tensor/piece.cuh"
#include "gpu/tensor/slab.cuh"
#include "gpu/tensor/strassen.h"
#include "gpu/tensor/verdicts.h"

namespace gm::gpu::tensor {

constexpr int kSurveyWarps = 8;
constexpr int kMostSurveyBlocks = 8;  // in a cluster, which shares one strip

// Merges the tallies of one row from all the cluster's warps, in a fixed order.
template <class T>
class TallyExchange {
 public:
  __device__ void initialise() {
    if (threadIdx.x == 0) {
      initialise_barrier(&arrived_, 1);
      cuda::ptx::mbarrier_arrive_expect_tx(cuda::ptx::sem_release, cuda::ptx::scope_cta,
                                           cuda::ptx::space_shared, &arrived_,
                                           cluster_blocks() * uint32_t{sizeof of_block_[0]});
    }
    cluster_arrive();
  }

  __device__ Tally<T> merge(const Tally<T>& mine) {
    const int warp = warp_id();
    of_warp_[warp][lane_id()] = mine;
    __syncthreads();
    cluster_wait();
    if (cluster_blocks() == 1) return merged(of_warp_, kSurveyWarps);
    if (warp < cluster_blocks()) {  // each warp sends to one block
      const auto words = bit_cast<std::array<uint32_t, 4>>(merged(of_warp_, kSurveyWarps));
      asm volatile(
          "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32"
          " [%0], {%1, %2, %3, %4}, [%5];" ::"r"(
              address_in_block(&of_block_[cluster_rank()][lane_id()], warp)),
          "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]),
          "r"(address_in_block(&arrived_, warp))
          : "memory");
    }
    await_phase(&arrived_, 0);
    return merged(of_block_, cluster_blocks());
  }

 private:
  static __device__ Tally<T> merged(const Tally<T> (*tallies)[kStripRows], int count) {
    Tally<T> sum = tallies[0][lane_id()];
    for (int i = 1; i < count; ++i) sum.merge(tallies[i][lane_id()]);
    return sum;
  }

  Tally<T> of_warp_[kSurveyWarps][kStripRows];
  Tally<T> of_block_[kMostSurveyBlocks][kStripRows];
  uint64_t arrived_;
};

// A Packer has: kPacks; size(facts); reset(), which one block calls; and, if it packs,
// pack(side, row, slab, size, values).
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
  if (blockIdx.x == 0) {
    if (threadIdx.x == 0) *checklist.verdicts.totals = {};
    packer.reset();
  }

  const int x_strips = checklist.x.evidence.magnitudes.rows / kStripRows;
  const auto index = static_cast<int>(blockIdx.x) / cluster_blocks();
  const Side side = index < x_strips ? Side::kX : Side::kY;
  const int strip = side == Side::kX ? index : index - x_strips;
  const View<const T>& operand = side == Side::kX ? p.x() : p.y();
  const auto& out = side == Side::kX ? checklist.x : checklist.y;
  const int row = strip * kStripRows + lane_id();
  const auto depth = static_cast<int>(operand.cols);
  const int slab_count = ceil_div(depth, kDepth);
  const int warp = cluster_rank() * kSurveyWarps + warp_id();
  const int warps = cluster_blocks() * kSurveyWarps;
  Slab<T>& buffer = slabs[warp_id()];
  const auto fetch = [&](int slab) {
    if (slab >= 0 && slab < slab_count) buffer.fetch(operand, strip * kStripRows, slab * kDepth);
  };

  // The first pass runs backwards and the second forwards, so that it starts on the newest data.
  T values[kDepth];
  Tally<T> tally = Tally<T>::empty();
  int slab = warp + (ceil_div(slab_count - warp, warps) - 1) * warps;
  for (fetch(slab); slab >= 0; slab -= warps) {
    buffer.read(values);
    fetch(slab - warps);
    tally.add(values);
  }
  const int stride = sample_stride(depth);
  const int step = Packer::kPacks ? 1 : stride;
  fetch(Packer::kPacks ? warp + warps : warp * step);  // a packer still holds its first slab

  const RowFacts<T> facts = facts_of(exchange.merge(tally), depth);
  const T size = Packer::size(facts);
  if (warp == 0) {
    out.sizes[row] = size;
    out.evidence.weights[row] = facts.weight;
    // As integers, the cosines keep their order, and kUnfit is below them all.
    const int least = __reduce_min_sync(kWholeWarp, __float_as_int(facts.cosine));
    if (lane_id() == 0) out.evidence.cosines[strip] = __int_as_float(least);
  }

  for (slab = warp * step; slab < slab_count; slab += warps * step) {
    if (!Packer::kPacks || slab != warp) {
      buffer.read(values);
      fetch(slab + warps * step);
    }
    if constexpr (Packer::kPacks) packer.pack(side, row, slab, size, values);
    if (slab % stride != 0) continue;
    constexpr int kPieces = kDepth / kPieceBytes;
#pragma unroll
    for (int piece = 0; piece < kPieces; ++piece) {
      *reinterpret_cast<uint4*>(out.evidence.magnitudes.at(
          0, row, slab / stride * kPieces + piece)) = make_piece([&](int i) {
        return magnitude_byte(values[piece * kPieceBytes + i], facts.gain);
      });
    }
  }
}

// Surveys the operands, and judges each cell of D. `cost` is the scheme's time, as a share of the
// time of native arithmetic.
template <class T, class Packer>
void check_data(const Queue& queue, const RowProduct<T>& p, Checklist<T>& checklist,
                const Packer& packer, const Requirements& requirements, double cost) {
  Verdicts& verdicts = checklist.verdicts;
  verdicts.cells = within(queue, verdicts.cells, p.d().region, checklist.cell_list);
  verdicts.most_refused =
      std::min(verdicts.cells.count - 1, static_cast<int>(verdicts.cells.count * (1 - cost)));
  if (p.is_gram()) checklist.y = checklist.x;
  const int slabs = ceil_div(static_cast<int>(p.x().cols), Slab<T>::kDepth);
  unsigned cluster = 1;
  while (cluster < kMostSurveyBlocks && static_cast<int>(cluster) * kSurveyWarps < slabs)
    cluster *= 2;
  const Evidence& x = checklist.x.evidence;
  const Evidence& y = checklist.y.evidence;
  const int strips = (x.magnitudes.rows + (p.is_gram() ? 0 : y.magnitudes.rows)) / kStripRows;
  launch(queue, survey_kernel<T, Packer>, {strips * cluster, kSurveyWarps * kWarpSize, 0, cluster},
         p, checklist, packer);
  certify(queue, x, y, requirements, verdicts);
}

}  // namespace gm::gpu::tensor
