// From rows of numbers to planes of their residues, or of Strassen's sums of them.
#pragma once
#include "gpu/tensor/piece.cuh"
#include "gpu/tensor/residue_layout.cuh"
#include "gpu/tensor/slab.cuh"
#include "gpu/tensor/strassen.h"

namespace gm::gpu::tensor {

// Some rows of an operand. There is a plane for each modulus, image and product of the Blocking.
template <class T>
struct Panel {
  Side side;
  View<const Real<T>> rows;  // of the real product, in which a complex row of Y is two
  const Real<T>* norms;
  Packed packed;  // its rows and steps are those of one block of the Blocking
};

// One piece of each of its rows. Either way a lane has 16 real numbers.
template <class T>
using PieceSlab = std::conditional_t<kIsComplex<T>, ComplexSlab<Real<T>>, Slab<T>>;
constexpr int kLaneNumbers = kPieceBytes;

// A block converts one slab from each block of the operand, and a warp forms each product's factor
// from those. Without Strassen that is one warp's work, so a block takes several slabs.
template <class Blocking>
constexpr int kPackedSlabs = Blocking::kProducts == 1 ? kStepPieces : 1;
template <class Blocking>
constexpr int kPackThreads = kPackedSlabs<Blocking>* Blocking::kProducts* kWarpSize;

// The lane's numbers, scaled and rounded.
template <class T>
__device__ void fetch_integers(PieceSlab<T>& slab, const Panel<T>& panel, int first_row,
                               int first_term, const Precision& precision,
                               Bits<Real<T>> (&integers)[kLaneNumbers]) {
  using R = Real<T>;
  const int rows_each = panel.side == Side::kY ? kParts<T> : 1;
  if constexpr (kIsComplex<T>) {
    slab.fetch(complex_rows(panel.rows, rows_each), first_row, first_term);
  } else {
    slab.fetch(panel.rows, first_row, first_term);
  }
  const int row = (first_row + lane_id() / kParts<T>)*rows_each;
  const R norm = row < panel.rows.rows ? panel.norms[row] : 0;
  const R scale = power_of_two<R>(precision.shift(norm));
  R values[kLaneNumbers];
  slab.read(values);
#pragma unroll
  for (int i = 0; i < kLaneNumbers; ++i) {
    // An unfit row becomes zeros: in Strassen's sums its Inf would spoil another row.
    integers[i] = norm == 0 ? 0 : static_cast<Bits<R>>(std::rint(values[i] * scale));
  }
}

template <class T, int kIndex>
__device__ void store_residues(const Bits<Real<T>> (&integers)[kLaneNumbers], char* to,
                               int64_t image_stride) {
  if constexpr (kIsComplex<T>) {
    constexpr ComplexReducer<Bits<Real<T>>> kReducer(Moduli<T>::at(kIndex),
                                                     Moduli<T>::root_of_minus_one(kIndex));
    std::array<uint32_t, 2> images[kLaneNumbers / 2];
#pragma unroll
    for (int i = 0; i < kLaneNumbers / 2; ++i)
      images[i] = kReducer.images(integers[2 * i], integers[2 * i + 1]);
#pragma unroll
    for (int image = 0; image < 2; ++image) {
      const auto byte_at = [&](int i) { return images[i][image]; };
      __stcs(reinterpret_cast<uint2*>(to + image * image_stride),
             uint2{make_word(byte_at, 0), make_word(byte_at, 4)});
    }
  } else {
    constexpr IntegerReducer<Bits<T>> kReducer(Moduli<T>::at(kIndex));
    __stcs(reinterpret_cast<uint4*>(to),
           make_piece([&, kReducer](int i) { return kReducer.residue(integers[i]); }));
  }
}

template <class T, class Blocking>
__global__ __launch_bounds__(kPackThreads<Blocking>,
                             4) void pack_kernel(const __grid_constant__ Panel<T> panel,
                                                 const __grid_constant__ Precision precision) {
  using Integer = Bits<Real<T>>;
  constexpr int kCuts = Blocking::kCuts;
  constexpr int kSlabs = kPackedSlabs<Blocking>;
  constexpr int kSlabRows = kWarpSize / kParts<T>;
  __shared__ union {
    PieceSlab<T> slab;
    Integer integers[kLaneNumbers][kWarpSize];
  } blocks[kSlabs][kCuts * kCuts];
  await_earlier_kernels();
  const int levels = precision.levels();
  if (levels == 0) return;
  const Packed& out = panel.packed;
  const int lane = lane_id();
  const int slab = warp_id() / Blocking::kProducts;
  const int product = warp_id() % Blocking::kProducts;
  const int first_row = static_cast<int>(blockIdx.x / (kStepPieces / kSlabs)) * kSlabRows;
  const auto piece =
      static_cast<int>(blockIdx.y * kStepPieces + blockIdx.x % (kStepPieces / kSlabs) * kSlabs) +
      slab;

  Integer integers[kLaneNumbers];
  if (product < kCuts * kCuts) {
    auto& mine = blocks[slab][product];
    fetch_integers(mine.slab, panel, product / kCuts * out.rows + first_row,
                   (product % kCuts * out.steps * kStepPieces + piece) * kPieceBytes, precision,
                   integers);
#pragma unroll
    for (int i = 0; kCuts > 1 && i < kLaneNumbers; ++i) mine.integers[i][lane] = integers[i];
  }
  if constexpr (kCuts > 1) {
    __syncthreads();
    const Factor factor = Blocking::factor(panel.side, product);
#pragma unroll
    for (int i = 0; i < kLaneNumbers; ++i) {
      integers[i] = blocks[slab][factor.first].integers[i][lane] +
                    factor.sign * blocks[slab][factor.second].integers[i][lane];
    }
  }

  char* to = out.at(product, first_row + lane / kParts<T>, piece) +
             lane % kParts<T> * (kPieceBytes / kParts<T>);
  const int64_t stride = Blocking::kProducts * out.plane_bytes();
  for_each_constant<Moduli<T>::kMost>([&](auto index) {
    constexpr int kIndex = decltype(index)::value;
    if (kIndex >= Moduli<T>::kLeast && kIndex - Moduli<T>::kLeast + 1 >= levels) return;
    store_residues<T, kIndex>(integers, to + kIndex * kParts<T> * stride, stride);
  });
}

template <class Blocking, class T>
void pack(const Queue& queue, const Panel<T>& panel, const Precision& precision) {
  const int slabs_down = panel.packed.rows / kStripRows * kParts<T>;
  const dim3 blocks(slabs_down * (kStepPieces / kPackedSlabs<Blocking>), panel.packed.steps);
  launch(queue, pack_kernel<T, Blocking>, {blocks, kPackThreads<Blocking>}, panel, precision);
}

}  // namespace gm::gpu::tensor
