// From the residues of D to its entries.
#pragma once
#include "gpu/tensor/mainloop.cuh"
#include "gpu/tensor/residue_layout.cuh"

namespace gm::gpu::tensor {

// The part of D that one panel of Y gives.
struct Target {
  Operands<double> p;  // its c is that part
  int first_column;    // in the whole of D
  const double *x_norms, *y_norms;
  int block_rows, block_columns;  // of the Blocking
};

constexpr int kRebuildThreads = 256;
template <class Blocking>
constexpr int kRebuiltWords = kRebuildThreads / (Blocking::kCuts * Blocking::kCuts);  // by a block

// A word holds two columns of two rows, which lie eight apart.
using Quad = std::array<double, 4>;

template <class Blocking, int kModuli, int kBlock>
__device__ Quad rebuild_word(const uint32_t* word) {
  constexpr int kProducts = Blocking::kProducts;
  Rebuilder<kModuli> entries[4];
  for_each_constant<kModuli>([&](auto index) {
    constexpr int kIndex = decltype(index)::value;
    // Two entries at a time, in the halves of a word.
    uint32_t upper = kResidueBias * 0x10001;
    uint32_t lower = upper;
    for_each_constant<kProducts>([&](auto product) {
      constexpr auto kSign =
          static_cast<uint32_t>(Blocking::sign(kBlock, decltype(product)::value));
      if constexpr (kSign != 0) {
        const uint32_t bytes =
            __ldg(word + (kIndex * kProducts + product) * (kResidueTileBytes / 4));
        upper += kSign * __byte_perm(bytes, 0, 0x4140);
        lower += kSign * __byte_perm(bytes, 0, 0x4342);
      }
    });
    entries[0].template add<kIndex>(upper & 0xffff);
    entries[1].template add<kIndex>(upper >> 16);
    entries[2].template add<kIndex>(lower & 0xffff);
    entries[3].template add<kIndex>(lower >> 16);
  });
  return {entries[0].value(), entries[1].value(), entries[2].value(), entries[3].value()};
}

// Stores those of two neighbours in a row that D has.
__device__ inline void store_pair(const Operands<double>& p, int row, int column, double2 values) {
  const auto has = [&](int j) { return row < p.m() && j < p.n() && p.c.region.contains(row, j); };
  double* to = p.c.data + row * p.c.row_step + column;
  if (has(column) && has(column + 1) && reinterpret_cast<uintptr_t>(to) % sizeof(double2) == 0) {
    auto& pair = *reinterpret_cast<double2*>(to);
    double2 entries = p.reads_output() ? pair : double2{};
    p.update(entries.x, values.x);
    p.update(entries.y, values.y);
    pair = entries;
    return;
  }
  if (has(column)) p.update(to[0], values.x);
  if (has(column + 1)) p.update(to[1], values.y);
}

// A thread rebuilds one word's entries in one block of the Blocking. The warps for the other blocks
// are its neighbours, and share the word through L1.
template <class Blocking>
__global__ __launch_bounds__(kRebuildThreads,
                             3) void rebuild_kernel(const ResidueTiles tiles,
                                                    const __grid_constant__ Target target,
                                                    const __grid_constant__ Precision precision) {
  constexpr int kCuts = Blocking::kCuts;
  constexpr int kWords = kRebuiltWords<Blocking>;
  await_earlier_kernels();
  const int block = warp_id() / (kWords / kWarpSize);
  const auto x_tile = static_cast<int>(blockIdx.z);
  const auto y_tile = static_cast<int>(blockIdx.y);
  const auto word = static_cast<int>(blockIdx.x * kWords + threadIdx.x % kWords);
  const int owner = word / 4 % kConsumerThreads;  // the thread that had it in its accumulators
  const int piece = word / 4 / kConsumerThreads;
  int row = x_tile * kTileRows + owner / kWarpSize * kWarpRows + owner % kWarpSize / 4;
  int column = y_tile * kResidueTileWidth + (piece * 4 + word % 4) * 8 + owner % 4 * 2;
  if (row >= target.block_rows || column >= target.block_columns) return;
  row += block / kCuts * target.block_rows;
  column += block % kCuts * target.block_columns;
  const View<double>& d = target.p.c;
  if (row >= d.rows || column >= d.cols || !d.region.meets(row, column, 9, 2)) return;
  // The norms are padded to whole strips, so the second row and column have one too.
  const Quad norms{target.x_norms[row], target.x_norms[row + 8], target.y_norms[column],
                   target.y_norms[column + 1]};
  const int moduli = precision.moduli();
  if (moduli == 0) return;
  if (precision.verdicts.totals->refused > 0 &&
      precision.verdicts.refuses(row, target.first_column + column))
    return;

  const auto* first = reinterpret_cast<const uint32_t*>(tiles.at(x_tile, y_tile, 0)) + word;
  Quad values{};
  for_each_constant<Requirements::kMostLevels * kCuts * kCuts>([&](auto choice) {
    constexpr int kModuli = kLeastModuli + decltype(choice)::value / (kCuts * kCuts);
    constexpr int kBlock = decltype(choice)::value % (kCuts * kCuts);
    if (moduli == kModuli && block == kBlock)
      values = rebuild_word<Blocking, kModuli, kBlock>(first);
  });
  const auto unscale = [&](int which) {
    return power_of_two<double>(-precision.shift(norms[which]));
  };
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    store_pair(
        target.p, row + 8 * i, column,
        {values[2 * i] * unscale(i) * unscale(2), values[2 * i + 1] * unscale(i) * unscale(3)});
  }
}

template <class Blocking>
void rebuild(const Queue& queue, const ResidueTiles& tiles, const Target& target,
             const Precision& precision) {
  const dim3 blocks(kResidueTileBytes / 4 / kRebuiltWords<Blocking>, tiles.y_tiles,
                    ceil_div(target.block_rows, kTileRows));
  launch(queue, rebuild_kernel<Blocking>, {blocks, kRebuildThreads}, tiles, target, precision);
}

}  // namespace gm::gpu::tensor
