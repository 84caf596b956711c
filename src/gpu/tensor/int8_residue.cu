// Double from INT8: the scaled rows are rounded to integers, multiplied exactly modulo 14 to 16
// coprime bytes, and the results rebuilt from their residues.
#include "core/tensor_cost.h"
#include "gpu/tensor/mainloop.cuh"
#include "gpu/tensor/residue_pack.cuh"
#include "gpu/tensor/residue_rebuild.cuh"
#include "gpu/tensor/schemes.h"
#include "gpu/tensor/survey.cuh"

namespace gm::gpu::tensor {
namespace {

// The scale depends on the number of moduli, so packing has to wait for the verdict.
struct NormsOnly {
  static constexpr bool kPacks = false;
  static __device__ double size(const RowFacts<double>& facts) { return facts.norm; }
  __device__ void reset() const {}
};

struct ResidueConsumer {
  static constexpr int kTileWidth = kResidueTileWidth;
  struct WarpBuffer {};

  Precision precision;
  ResidueTiles out;
  int products;
  std::array<Reducer, kMostModuli> reducers;

  __device__ int planes() const { return precision.moduli() * products; }

  __device__ void operator()(Feed<ResidueConsumer>& feed, const Job& job) const {
    uint32_t sums[kResidueTileWidth / 2];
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
    for (int piece = 0; piece < kResidueTileWidth / 2 / kPieceBytes; ++piece) {
      __stcs(to + piece * kConsumerThreads, make_piece([&](int i) {
               return reducer.of_sum(wgmma::settled(sums[piece * kPieceBytes + i]));
             }));
    }
  }
};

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
    residues = arena.take<char>(int64_t{kPlanes} * round_up(x.rows, kTileRows) *
                                round_up(y.rows, kResidueTileWidth));
    tile_list = arena.take<int>(all_tiles(x.rows, y.rows, kResidueTileWidth).count);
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
    const Schedule schedule{
        within(queue, all_tiles(space.x.rows, panel.packed.rows, kResidueTileWidth),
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
    rebuild<Blocking>(queue, consumer.out, target, precision);
  }
  return checklist.verdicts;
}

template struct Int8Residue<Direct>;
template struct Int8Residue<Strassen>;

}  // namespace gm::gpu::tensor
