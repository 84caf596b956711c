// From the residues of D to its entries.
#pragma once
#include "gpu/tensor/mainloop.cuh"
#include "gpu/tensor/residue_layout.cuh"

namespace gm::gpu::tensor {

// The part of D that one panel of Y gives. In the real product, a complex entry is two columns.
template <class R>
struct Target {
  Operands<R> p;     // its c is that part
  int first_column;  // in the whole of D
  const R *x_norms, *y_norms;
  int block_rows, block_columns;  // of the Blocking, in entries
};

template <class T>
constexpr int kRebuildThreads = 256 / kParts<T>;
template <class T, class Blocking>
constexpr int kRebuiltWords = kRebuildThreads<T> /
                              (Blocking::kCuts * Blocking::kCuts);  // a block's

// A word holds two entries of two rows, which lie eight apart.
template <class T>
using Quad = std::array<std::array<double, 2 * kParts<T>>, 2>;

// Two of a word's bytes, in the halves of another.
__device__ inline uint32_t spread(uint32_t bytes, int pair) {
  return __byte_perm(bytes, 0, pair == 0 ? 0x4140 : 0x4342);
}

template <class T, class Blocking, int kModuli>
__device__ __forceinline__ Quad<T> rebuild_word(const uint32_t* word, const Terms& terms) {
  constexpr int kPlaneWords = kResidueTileBytes / 4;
  const uint32_t* of_term[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    of_term[i] = word + terms[i] * kPlaneWords;
    asm("" : "+l"(of_term[i]));  // or the compiler works out each load's address anew
  }
  Rebuilder<T, kModuli> re[2][2];
  Rebuilder<T, kModuli, kIsComplex<T>> im[2][2];
  for_each_constant<kModuli>([&](auto index) {
    constexpr int kIndex = decltype(index)::value;
    // Two entries at a time, in the halves of a word.
    uint32_t images[2][2] = {{kResidueBias * 0x10001, kResidueBias * 0x10001}, {}};
#pragma unroll
    for (int i = 0; i < 4 * kParts<T>; ++i) {
      const int image = i / 4;
      const int first_plane = (kIndex * kParts<T> + image) * Blocking::kProducts;
      const uint32_t bytes =
          terms[i % 4] == kNoTerm ? 0 : __ldg(of_term[i % 4] + first_plane * kPlaneWords);
      const uint32_t sign = i % 4 == 3 ? -1 : 1;
      images[image][0] += sign * spread(bytes, 0);
      images[image][1] += sign * spread(bytes, 1);
    }
    const auto add = [](auto& pair, uint32_t halves) {
      pair[0].template add<kIndex>(halves & 0xffff);
      pair[1].template add<kIndex>(halves >> 16);
    };
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      add(re[row], images[0][row] + images[1][row]);
      if constexpr (kIsComplex<T>) add(im[row], images[0][row] - images[1][row]);
    }
  });
  Quad<T> values;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    values[i / 2][i % 2 * kParts<T>] = re[i / 2][i % 2].value();
    if constexpr (kIsComplex<T>) values[i / 2][i % 2 * 2 + 1] = im[i / 2][i % 2].value();
  }
  return values;
}

// Stores those of two neighbours in a row that D has.
template <class R>
__device__ void store_pair(const Operands<R>& p, int row, int column, R first, R second) {
  struct alignas(2 * sizeof(R)) Pair {
    R first, second;
  };
  const auto has = [&](int j) { return row < p.m() && j < p.n() && p.c.region.contains(row, j); };
  R* to = p.c.data + row * p.c.row_step + column;
  if (has(column) && has(column + 1) && reinterpret_cast<uintptr_t>(to) % sizeof(Pair) == 0) {
    auto& pair = *reinterpret_cast<Pair*>(to);
    Pair entries = p.reads_output() ? pair : Pair{};
    p.update(entries.first, first);
    p.update(entries.second, second);
    pair = entries;
    return;
  }
  if (has(column)) p.update(to[0], first);
  if (has(column + 1)) p.update(to[1], second);
}

// A thread rebuilds one word's entries in one block of the Blocking. The warps for the other blocks
// are its neighbours, and share the word through L1.
template <class T, class Blocking>
__global__ __launch_bounds__(kRebuildThreads<T>, 2 + kParts<T>) void rebuild_kernel(
    const ResidueTiles tiles, const __grid_constant__ Target<Real<T>> target,
    const __grid_constant__ Precision precision) {
  using R = Real<T>;
  constexpr int kCuts = Blocking::kCuts;
  constexpr int kWords = kRebuiltWords<T, Blocking>;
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
  column = (column + block % kCuts * target.block_columns) * kParts<T>;
  const View<R>& d = target.p.c;
  if (row >= d.rows || column >= d.cols || !d.region.meets(row, column, 9, 2 * kParts<T>)) return;
  // The norms are padded to whole strips, so the second row and column have one too.
  const R x_norms[]{target.x_norms[row], target.x_norms[row + 8]};
  const R y_norms[]{target.y_norms[column], target.y_norms[column + kParts<T>]};
  const int levels = precision.levels();
  if (levels == 0) return;
  if (precision.verdicts.totals->refused > 0 &&
      precision.verdicts.refuses(row, target.first_column + column))
    return;

  const auto* first = reinterpret_cast<const uint32_t*>(tiles.at(x_tile, y_tile, 0)) + word;
  Quad<T> values{};
  const Terms terms = Blocking::terms(block);
  for_each_constant<Moduli<T>::kLevels>([&](auto level) {
    if (levels == level + 1)
      values = rebuild_word<T, Blocking, Moduli<T>::kLeast + decltype(level)::value>(first, terms);
  });
  const auto unscale = [&](R norm) { return power_of_two<double>(-precision.shift(norm)); };
  const double x_unscale[]{unscale(x_norms[0]), unscale(x_norms[1])};
  const double y_unscale[]{unscale(y_norms[0]), unscale(y_norms[1])};
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    const auto value = [&](int j) {
      return static_cast<R>(values[i][j] * x_unscale[i] * y_unscale[j / kParts<T>]);
    };
#pragma unroll
    for (int j = 0; j < 2 * kParts<T>; j += 2)
      store_pair(target.p, row + 8 * i, column + j, value(j), value(j + 1));
  }
}

template <class T, class Blocking>
void rebuild(const Queue& queue, const ResidueTiles& tiles, const Target<Real<T>>& target,
             const Precision& precision) {
  const dim3 blocks(kResidueTileBytes / 4 / kRebuiltWords<T, Blocking>, tiles.y_tiles,
                    ceil_div(target.block_rows, kTileRows));
  launch(queue, rebuild_kernel<T, Blocking>, {blocks, kRebuildThreads<T>}, tiles, target,
         precision);
}

}  // namespace gm::gpu::tensor
