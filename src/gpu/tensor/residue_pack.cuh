// From rows of doubles to planes of their residues, or of Strassen's sums of them.
#pragma once
#include "gpu/tensor/piece.cuh"
#include "gpu/tensor/residue_layout.cuh"
#include "gpu/tensor/slab.cuh"
#include "gpu/tensor/strassen.h"

namespace gm::gpu::tensor {

// Some rows of an operand. Each product of the Blocking has one plane for each modulus.
struct Panel {
  View<const double> rows;
  const double* norms;
  Packed packed;  // its rows and steps are those of one block of the Blocking
};

// A block converts one slab from each block of the operand, and a warp forms each product's factor
// from those. Without Strassen that is one warp's work, so a block takes several slabs.
template <class Blocking>
constexpr int kPackedSlabs = Blocking::kProducts == 1 ? kStepPieces : 1;
template <class Blocking>
constexpr int kPackThreads = kPackedSlabs<Blocking>* Blocking::kProducts* kWarpSize;

template <class Blocking>
__global__ __launch_bounds__(kPackThreads<Blocking>,
                             4) void pack_kernel(const __grid_constant__ Panel panel,
                                                 const Side side,
                                                 const __grid_constant__ Precision precision) {
  constexpr int kCuts = Blocking::kCuts;
  constexpr int kSlabs = kPackedSlabs<Blocking>;
  constexpr int kDepth = Slab<double>::kDepth;
  static_assert(kDepth == kPieceBytes);
  __shared__ Slab<double> slabs[kSlabs][kCuts * kCuts];
  await_earlier_kernels();
  const int moduli = precision.moduli();
  if (moduli == 0) return;
  const Packed& out = panel.packed;
  const int lane = lane_id();
  const int slab = warp_id() / Blocking::kProducts;
  const int product = warp_id() % Blocking::kProducts;
  const int first_row = static_cast<int>(blockIdx.x / (kStepPieces / kSlabs)) * kStripRows;
  const auto piece =
      static_cast<int>(blockIdx.y * kStepPieces + blockIdx.x % (kStepPieces / kSlabs) * kSlabs) +
      slab;

  int64_t integers[kDepth];
  if (product < kCuts * kCuts) {
    Slab<double>& mine = slabs[slab][product];
    const int source_row = product / kCuts * out.rows + first_row;
    mine.fetch(panel.rows, source_row,
               (product % kCuts * out.steps * kStepPieces + piece) * kDepth);
    const double norm = source_row + lane < panel.rows.rows ? panel.norms[source_row + lane] : 0;
    const auto scale = power_of_two<double>(precision.shift(norm));
    double values[kDepth];
    mine.read(values);
#pragma unroll
    for (int i = 0; i < kDepth; ++i) {
      // An unfit row becomes zeros: in Strassen's sums its Inf would spoil another row.
      integers[i] = norm == 0 ? 0 : __double2ll_rn(values[i] * scale);
      if constexpr (kCuts > 1) mine.values[lane][i] = __longlong_as_double(integers[i]);
    }
  }
  if constexpr (kCuts > 1) {
    __syncthreads();
    const Factor factor = Blocking::factor(side, product);
#pragma unroll
    for (int i = 0; i < kDepth; ++i) {
      const int64_t first = __double_as_longlong(slabs[slab][factor.first].values[lane][i]);
      const int64_t second = __double_as_longlong(slabs[slab][factor.second].values[lane][i]);
      integers[i] = first + factor.sign * second;
    }
  }

  char* to = out.at(product, first_row + lane, piece);
  const int64_t stride = Blocking::kProducts * out.plane_bytes();
  for_each_constant<kMostModuli>([&](auto index) {
    constexpr int kIndex = decltype(index)::value;
    if (kIndex >= kLeastModuli && kIndex >= moduli) return;
    constexpr Reducer kReducer(modulus(kIndex));
    *reinterpret_cast<uint4*>(to + kIndex * stride) =
        make_piece([&, kReducer](int i) { return kReducer.of_integer(with_offset(integers[i])); });
  });
}

template <class Blocking>
void pack(const Queue& queue, const Panel& panel, Side side, const Precision& precision) {
  const dim3 blocks(panel.packed.rows / kStripRows * (kStepPieces / kPackedSlabs<Blocking>),
                    panel.packed.steps);
  launch(queue, pack_kernel<Blocking>, {blocks, kPackThreads<Blocking>}, panel, side, precision);
}

}  // namespace gm::gpu::tensor
