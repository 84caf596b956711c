// Double from INT8: the scaled rows are rounded to integers, multiplied exactly modulo 14 to 16
// coprime bytes, and the results rebuilt from their residues.
#include "core/tensor_cost.h"
#include "gpu/tensor/mainloop.cuh"
#include "gpu/tensor/schemes.h"
#include "gpu/tensor/survey.cuh"

namespace gm::gpu::tensor {
namespace {

constexpr int kWidth = 256;  // of a tile
constexpr int kTileBytes = kTileRows * kWidth;
constexpr int kConsumerThreads = kConsumerWarps * kWarpSize;

// The scale depends on the number of moduli, so packing has to wait for the verdict.
struct NormsOnly {
  static constexpr bool kPacks = false;
  static __device__ double size(const RowFacts<double>& facts) { return facts.norm; }
  __device__ void reset() const {}
};

// What the verdict means for the kernels of this scheme.
struct Precision {
  Verdicts verdicts;
  std::array<double, Requirements::kMostLevels> largest_norms;

  __device__ int moduli() const {
    return verdicts.scheme_runs() ? kLeastModuli + verdicts.totals->level : 0;
  }
  __device__ int shift(double norm) const {
    return norm == 0 ? 0 : largest_shift(norm, largest_norms[verdicts.totals->level]);
  }
};

// Some rows of an operand. Each product of the Blocking has one plane for each modulus.
struct Panel {
  View<const double> rows;
  const double* norms;
  Packed packed;  // its rows and steps are those of one block of the Blocking
};

// ---- Packing ----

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
    *reinterpret_cast<uint4*>(to + kIndex * stride) =
        make_piece([&](int i) { return residue<kIndex>(with_offset(integers[i])); });
  });
}

template <class Blocking>
void pack(const Queue& queue, const Panel& panel, Side side, const Precision& precision) {
  const dim3 blocks(panel.packed.rows / kStripRows * (kStepPieces / kPackedSlabs<Blocking>),
                    panel.packed.steps);
  launch(queue, pack_kernel<Blocking>, {blocks, kPackThreads<Blocking>}, panel, side, precision);
}

// ---- Multiplying ----

// The residues of D: for each tile and plane, a byte for each entry, in the accumulators' order.
struct ResidueTiles {
  char* data;
  int y_tiles, planes;

  __device__ char* at(int x_tile, int y_tile, int plane) const {
    return data + ((int64_t{x_tile} * y_tiles + y_tile) * planes + plane) * kTileBytes;
  }
};

struct ResidueConsumer {
  static constexpr int kTileWidth = kWidth;
  struct WarpBuffer {};

  Precision precision;
  ResidueTiles out;
  int products;
  std::array<Reducer, kMostModuli> reducers;

  __device__ int planes() const { return precision.moduli() * products; }

  __device__ void operator()(Feed<ResidueConsumer>& feed, const Job& job) const {
    uint32_t sums[kWidth / 2];
    for (int step = 0; step < job.end_step; ++step) {
      const auto [x, y] = feed.acquire();
      wgmma::begin();
#pragma unroll
      for (int slice = 0; slice < wgmma::kSlices; ++slice) {
        wgmma::multiply(sums, x.slice(slice), y.slice(slice), step + slice > 0);
      }
      wgmma::commit();
      wgmma::wait<1>();
      if (step > 0) feed.release();
    }
    const Reducer reduce = reducers[job.plane / products];
    auto* to =
        reinterpret_cast<uint4*>(out.at(feed.first_row(job) / kTileRows, job.y_tile, job.plane)) +
        feed.warp() % kConsumerWarps * kWarpSize + lane_id();
    wgmma::wait<0>();
    feed.release();
#pragma unroll
    for (int piece = 0; piece < kWidth / 2 / kPieceBytes; ++piece) {
      __stcs(to + piece * kConsumerThreads, make_piece([&](int i) {
               return reduce(wgmma::settled(sums[piece * kPieceBytes + i]));
             }));
    }
  }
};

// ---- Rebuilding ----

// The part of D that one panel of Y gives.
struct Target {
  Operands<double> p;  // its c is that part
  int first_column;    // in the whole of D
  const double *x_norms, *y_norms;
  int block_rows, block_columns;  // of the Blocking
};

constexpr int kRebuildThreads = 256;
constexpr int kRebuildBlocksPerTile = kTileBytes / 4 / kRebuildThreads;

// A word holds two columns of two rows. A thread rebuilds those four entries in each block.
template <class Blocking, int kModuli>
__device__ void rebuild(const char* word, int first_row, int first_column, const Target& target,
                        const Precision& precision) {
  constexpr int kProducts = Blocking::kProducts;
  constexpr int kCuts = Blocking::kCuts;
  uint32_t words[kModuli][kProducts];
#pragma unroll
  for (int plane = 0; plane < kModuli * kProducts; ++plane) {
    words[plane / kProducts][plane % kProducts] =
        __ldcs(reinterpret_cast<const uint32_t*>(word + plane * kTileBytes));
  }
  const bool any_refused = precision.verdicts.totals->refused > 0;
  const View<double>& d = target.p.c;
  for_each_constant<kCuts * kCuts>([&](auto block_constant) {
    constexpr int kBlock = decltype(block_constant)::value;
    Rebuilder<kModuli> entries[4];
    for_each_constant<kModuli>([&](auto index) {
      constexpr int kIndex = decltype(index)::value;
      // Two entries at a time, in the halves of a word.
      uint32_t sums[2] = {kResidueBias * 0x10001, kResidueBias * 0x10001};
      for_each_constant<kProducts>([&](auto product) {
        constexpr auto kSign =
            static_cast<uint32_t>(Blocking::sign(kBlock, decltype(product)::value));
        sums[0] += kSign * __byte_perm(words[kIndex][product], 0, 0x4140);
        sums[1] += kSign * __byte_perm(words[kIndex][product], 0, 0x4342);
      });
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        entries[i].template add<kIndex>(i % 2 == 0 ? sums[i / 2] & 0xffff : sums[i / 2] >> 16);
      }
    });
    double values[4];
    double* places[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int row = kBlock / kCuts * target.block_rows + first_row + i / 2 * 8;
      const int column = kBlock % kCuts * target.block_columns + first_column + i % 2;
      const bool wanted =
          row < d.rows && column < d.cols &&
          !(any_refused && precision.verdicts.refuses(row, target.first_column + column));
      places[i] = wanted ? d.data + row * d.row_step + column : nullptr;
      if (!wanted) continue;
      const double value = entries[i].value() *
                           power_of_two<double>(-precision.shift(target.x_norms[row])) *
                           power_of_two<double>(-precision.shift(target.y_norms[column]));
      if (target.p.reads_output()) values[i] = *places[i];
      target.p.update(values[i], value);
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (places[i] != nullptr) *places[i] = values[i];
    }
  });
}

template <class Blocking>
__global__ __launch_bounds__(kRebuildThreads, Blocking::kCuts == 1 ? 4 : 1) void rebuild_kernel(
    const ResidueTiles tiles, const __grid_constant__ Target target,
    const __grid_constant__ Precision precision) {
  await_earlier_kernels();
  const auto x_tile = static_cast<int>(blockIdx.y);
  const auto y_tile = static_cast<int>(blockIdx.x / kRebuildBlocksPerTile);
  const auto word =
      static_cast<int>(blockIdx.x % kRebuildBlocksPerTile * kRebuildThreads + threadIdx.x);
  const int owner = word / 4 % kConsumerThreads;  // the thread that had it in its accumulators
  const int piece = word / 4 / kConsumerThreads;
  const int row = x_tile * kTileRows + owner / kWarpSize * kWarpRows + owner % kWarpSize / 4;
  const int column = y_tile * kWidth + (piece * 4 + word % 4) * 8 + owner % 4 * 2;
  if (row >= target.block_rows || column >= target.block_columns) return;
  const char* first = tiles.at(x_tile, y_tile, 0) + 4 * word;
  const int moduli = precision.moduli();
  for_each_constant<Requirements::kMostLevels>([&](auto level) {
    constexpr int kModuli = kLeastModuli + decltype(level)::value;
    if (moduli == kModuli) rebuild<Blocking, kModuli>(first, row, column, target, precision);
  });
}

// ---- The scheme ----

// The most moduli that still beat native arithmetic, and the scheme's share of the native time.
// Where the scheme cannot win it was forced, and then it runs on whatever it can certify.
template <class Blocking>
std::pair<int, double> allowance(const Extents& extents) {
  const auto cost = [&](int moduli) {
    return residue_cost(extents.y, extents.x, extents.depth, Blocking::kCuts > 1, moduli);
  };
  if (cost(kLeastModuli) >= 1) return {kMostModuli, 0};
  int moduli = kMostModuli;
  while (cost(moduli) >= 1) --moduli;
  return {moduli, cost(kLeastModuli)};
}

// X is packed once. Y and the residues of D go through the scratch a panel at a time.
template <class Blocking>
struct Workspace {
  static constexpr int kPlanes = kMostModuli * Blocking::kProducts;
  Checklist<double> checklist;
  Packed x, y;
  char* residues;

  Workspace(Arena& arena, const Extents& extents, int64_t panel_rows, double cost)
      : checklist(arena, extents, cost) {
    const int steps = ceil_div(static_cast<int>(extents.depth), Blocking::kCuts * kStepBytes);
    x = take_planes(arena, kPlanes, ceil_div<int64_t>(extents.x, Blocking::kCuts), steps);
    y = take_planes(arena, kPlanes, ceil_div<int64_t>(panel_rows, Blocking::kCuts), steps);
    residues =
        arena.take<char>(int64_t{kPlanes} * round_up(x.rows, kTileRows) * round_up(y.rows, kWidth));
  }

  static int64_t bytes(const Extents& extents, int64_t panel_rows) {
    Arena arena;
    const Workspace measured(arena, extents, panel_rows, 0);
    return arena.used();
  }

  // Narrower panels reread X more often, and wider ones gain nothing for their scratch.
  static int64_t panel_rows(const Extents& extents, int64_t budget) {
    constexpr int64_t kNarrowest = 2048;
    int64_t rows = 4 * kNarrowest;
    while (rows > kNarrowest && bytes(extents, std::min(rows, extents.y)) > budget) rows /= 2;
    return std::min(rows, extents.y);
  }
};

}  // namespace

template <class Blocking>
int64_t Int8Residue<Blocking>::scratch_bytes(const Card& /*card*/, const Extents& extents,
                                             int64_t budget) {
  return Workspace<Blocking>::bytes(extents, Workspace<Blocking>::panel_rows(extents, budget));
}

template <class Blocking>
Verdicts Int8Residue<Blocking>::run(const Queue& queue, const RowProduct<double>& p, void* scratch,
                                    int64_t bytes) {
  const Extents extents = p.extents();
  const auto [most_moduli, cost] = allowance<Blocking>(extents);
  const int64_t panel_rows = Workspace<Blocking>::panel_rows(extents, bytes);
  Arena arena(scratch);
  const Workspace<Blocking> space(arena, extents, panel_rows, cost);
  const Checklist<double>& checklist = space.checklist;
  check_data(queue, p, checklist, NormsOnly{},
             residue_requirements(static_cast<int>(extents.depth), most_moduli));

  ResidueConsumer consumer{
      {checklist.verdicts, {}}, {space.residues, 0, space.kPlanes}, Blocking::kProducts, {}};
  Precision& precision = consumer.precision;
  for (int level = 0; level < Requirements::kMostLevels; ++level) {
    precision.largest_norms[level] = largest_norm(kLeastModuli + level);
  }
  for (int index = 0; index < kMostModuli; ++index) consumer.reducers[index] = Reducer::of(index);

  pack<Blocking>(queue, {p.x(), checklist.x.sizes, space.x}, Side::kX, precision);
  for (int first = 0; first < extents.y; first += static_cast<int>(panel_rows)) {
    const auto rows = static_cast<int>(std::min(panel_rows, extents.y - first));
    const Panel panel{
        p.y().block(first, 0, rows, extents.depth),
        checklist.y.sizes + first,
        {space.y.data, round_up(ceil_div(rows, Blocking::kCuts), kStripRows), space.y.steps}};
    pack<Blocking>(queue, panel, Side::kY, precision);

    const Schedule schedule = whole_tiles(space.x.rows, panel.packed.rows, space.x.steps, kWidth);
    consumer.out.y_tiles = schedule.y_tiles;
    run_mainloop(queue, space.x, panel.packed, schedule, space.kPlanes, consumer);

    const Target target{{p.alpha, {}, {}, p.beta, p.d().block(0, first, extents.x, rows)},
                        first,
                        checklist.x.sizes,
                        panel.norms,
                        space.x.rows,
                        panel.packed.rows};
    const dim3 blocks(schedule.y_tiles * kRebuildBlocksPerTile, ceil_div(space.x.rows, kTileRows));
    launch(queue, rebuild_kernel<Blocking>, {blocks, kRebuildThreads}, consumer.out, target,
           precision);
  }
  return checklist.verdicts;
}

template struct Int8Residue<Direct>;
template struct Int8Residue<Strassen>;

}  // namespace gm::gpu::tensor
