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
      feed.pass_turn();
      wgmma::wait<1>();
      if (step > 0) feed.release();
    }
    const Reducer reducer = reducers[job.plane / products];
    auto* to =
        reinterpret_cast<uint4*>(out.at(feed.first_row(job) / kTileRows, job.y_tile, job.plane)) +
        feed.warp() % kConsumerWarps * kWarpSize + lane_id();
    wgmma::wait<0>();
    feed.release();
#pragma unroll
    for (int piece = 0; piece < kWidth / 2 / kPieceBytes; ++piece) {
      __stcs(to + piece * kConsumerThreads, make_piece([&](int i) {
               return reducer.of_sum(wgmma::settled(sums[piece * kPieceBytes + i]));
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
template <class Blocking>
constexpr int kRebuiltWords = kRebuildThreads / (Blocking::kCuts * Blocking::kCuts);  // by a block

// A word holds two columns of two rows, which lie eight apart.
using Quad = std::array<double, 4>;

template <class Blocking, int kModuli, int kBlock>
__device__ Quad rebuild(const uint32_t* word) {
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
        const uint32_t bytes = __ldg(word + (kIndex * kProducts + product) * (kTileBytes / 4));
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
__device__ void store_pair(const Operands<double>& p, int row, int column, double2 values) {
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
  int column = y_tile * kWidth + (piece * 4 + word % 4) * 8 + owner % 4 * 2;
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
    if (moduli == kModuli && block == kBlock) values = rebuild<Blocking, kModuli, kBlock>(first);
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

// ---- The scheme ----

// X is packed once. Y and the residues of D go through the scratch a panel at a time.
template <class Blocking>
struct Workspace {
  static constexpr int kPlanes = kMostModuli * Blocking::kProducts;
  Checklist<double> checklist;
  Packed x, y;
  char* residues;
  int* tile_list;

  Workspace(Arena& arena, const Extents& extents, int64_t panel_rows) : checklist(arena, extents) {
    const int steps = ceil_div(static_cast<int>(extents.depth), Blocking::kCuts * kStepBytes);
    x = take_planes(arena, kPlanes, ceil_div<int64_t>(extents.x, Blocking::kCuts), steps);
    y = take_planes(arena, kPlanes, ceil_div<int64_t>(panel_rows, Blocking::kCuts), steps);
    residues =
        arena.take<char>(int64_t{kPlanes} * round_up(x.rows, kTileRows) * round_up(y.rows, kWidth));
    tile_list = arena.take<int>(all_tiles(x.rows, y.rows, kWidth).count);
  }

  static int64_t bytes(const Extents& extents, int64_t panel_rows) {
    Arena arena;
    const Workspace measured(arena, extents, panel_rows);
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
  // Where the scheme cannot win it was forced, and then it runs on whatever it can certify.
  double cost = residue_cost(extents.y, extents.x, extents.depth, Blocking::kCuts > 1);
  if (cost >= 1) cost = 0;
  const int64_t panel_rows = Workspace<Blocking>::panel_rows(extents, bytes);
  Arena arena(scratch);
  Workspace<Blocking> space(arena, extents, panel_rows);
  Checklist<double>& checklist = space.checklist;
  check_data(queue, p, checklist, NormsOnly{},
             residue_requirements(static_cast<int>(extents.depth)), cost);

  ResidueConsumer consumer{
      {checklist.verdicts, {}}, {space.residues, 0, space.kPlanes}, Blocking::kProducts, {}};
  Precision& precision = consumer.precision;
  for (int level = 0; level < Requirements::kMostLevels; ++level) {
    precision.largest_norms[level] = largest_norm(kLeastModuli + level);
  }
  for (int index = 0; index < kMostModuli; ++index)
    consumer.reducers[index] = Reducer(modulus(index));

  pack<Blocking>(queue, {p.x(), checklist.x.sizes, space.x}, Side::kX, precision);
  for (int first = 0; first < extents.y; first += static_cast<int>(panel_rows)) {
    const auto rows = static_cast<int>(std::min(panel_rows, extents.y - first));
    Panel panel{
        p.y().block(first, 0, rows, extents.depth),
        checklist.y.sizes + first,
        {space.y.data, round_up(ceil_div(rows, Blocking::kCuts), kStripRows), space.y.steps}};
    if (Blocking::kCuts == 1 && p.is_gram() && rows == extents.y) {
      panel.packed = space.x;
    } else {
      pack<Blocking>(queue, panel, Side::kY, precision);
    }

    // Each of Strassen's tiles adds to several blocks of D, so none can be left out of a triangle.
    const View<double> d = p.d().block(0, first, extents.x, rows);
    const Schedule schedule{within(queue, all_tiles(space.x.rows, panel.packed.rows, kWidth),
                                   Blocking::kCuts == 1 ? d.region : Region{}, space.tile_list),
                            space.x.steps};
    if (schedule.tiles() == 0) continue;
    consumer.out.y_tiles = schedule.order.y_tiles;
    run_mainloop(queue, space.x, panel.packed, schedule, space.kPlanes,
                 &checklist.verdicts.totals->finished_jobs, consumer);

    const Target target{{p.alpha, {}, {}, p.beta, d},
                        first,
                        checklist.x.sizes,
                        panel.norms,
                        space.x.rows,
                        panel.packed.rows};
    const dim3 blocks(kTileBytes / 4 / kRebuiltWords<Blocking>, schedule.order.y_tiles,
                      ceil_div(space.x.rows, kTileRows));
    launch(queue, rebuild_kernel<Blocking>, {blocks, kRebuildThreads}, consumer.out, target,
           precision);
  }
  return checklist.verdicts;
}

template struct Int8Residue<Direct>;
template struct Int8Residue<Strassen>;

}  // namespace gm::gpu::tensor
