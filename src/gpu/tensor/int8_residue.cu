// The scaled rows are rounded to integers, multiplied exactly modulo coprime bytes, and the results
// rebuilt from their residues.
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
};

struct ResidueConsumer {
  static constexpr int kTileWidth = kResidueTileWidth;
  struct WarpBuffer {};

  Precision precision;
  ResidueTiles out;
  int least_moduli, planes_each;
  std::array<Reducer, Moduli<Complex<double>>::kMost> reducers;

  __device__ int planes() const {
    await_earlier_kernels();
    const int levels = precision.levels();
    return levels == 0 ? 0 : (least_moduli + levels - 1) * planes_each;
  }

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
    const Reducer reducer = reducers[job.plane / planes_each];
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
template <class T, class Blocking>
struct Workspace {
  static constexpr int kPlanesEach = kParts<T> * Blocking::kProducts;  // for a modulus
  static constexpr int kPlanes = Moduli<T>::kMost * kPlanesEach;
  static constexpr int kRowsOfY = kParts<T> * Blocking::kCuts;  // in a packed row
  Checklist<Real<T>> checklist;
  Packed x, y;
  char* residues;
  int* tile_list;

  Workspace(Arena& arena, const Extents& extents, int64_t panel_rows) : checklist(arena, extents) {
    const int steps = ceil_div(static_cast<int>(extents.depth), kRowsOfY * kStepBytes);
    x = take_planes(arena, kPlanes, ceil_div<int64_t>(extents.x, Blocking::kCuts), steps);
    y = take_planes(arena, kPlanes, ceil_div<int64_t>(panel_rows, kRowsOfY), steps);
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
    constexpr int64_t kNarrowest = 2048 * kParts<T>;
    int64_t rows = 4 * kNarrowest;
    while (rows > kNarrowest && bytes(extents, std::min(rows, extents.y)) > budget) rows /= 2;
    return std::min(rows, extents.y);
  }
};

template <class T>
ResidueConsumer consumer_for(const Verdicts& verdicts, int planes_each) {
  ResidueConsumer consumer{{verdicts, {}}, {}, Moduli<T>::kLeast, planes_each, {}};
  for (int level = 0; level < Moduli<T>::kLevels; ++level)
    consumer.precision.largest_norms[level] = Moduli<T>::largest_norm(level);
  for (int index = 0; index < Moduli<T>::kMost; ++index)
    consumer.reducers[index] = Reducer(Moduli<T>::at(index));
  return consumer;
}

}  // namespace

template <class T, class Blocking>
int64_t Int8Residue<T, Blocking>::scratch_bytes(const Card& /*card*/, const Extents& extents,
                                                int64_t budget) {
  using Space = Workspace<T, Blocking>;
  return Space::bytes(extents, Space::panel_rows(extents, budget));
}

template <class T, class Blocking>
Verdicts Int8Residue<T, Blocking>::run(const Queue& queue, const RowProduct<Real<T>>& p,
                                       void* scratch, int64_t bytes, double cost) {
  const Extents extents = p.extents();
  const int64_t panel_rows = Workspace<T, Blocking>::panel_rows(extents, bytes);
  Arena arena(scratch);
  Workspace<T, Blocking> space(arena, extents, panel_rows);
  const Verdicts& verdicts = space.checklist.verdicts;
  check_data(queue, p, space.checklist, NormsOnly{},
             Moduli<T>::requirements(static_cast<int>(extents.depth)), cost);

  ResidueConsumer consumer = consumer_for<T>(verdicts, space.kPlanesEach);
  const Precision& precision = consumer.precision;
  const Real<T>* x_norms = space.checklist.x.sizes;
  pack<Blocking>(queue, Panel<T>{Side::kX, p.x(), x_norms, space.x}, precision);
  for (int first = 0; first < extents.y; first += static_cast<int>(panel_rows)) {
    const auto rows = static_cast<int>(std::min(panel_rows, extents.y - first));
    if (!p.d().region.meets(0, first, extents.x, rows)) continue;
    const Real<T>* y_norms = space.checklist.y.sizes + first;
    Packed y{space.y.data, round_up(ceil_div(rows, space.kRowsOfY), kStripRows), space.y.steps};
    if (Blocking::kCuts == 1 && p.is_gram() && rows == extents.y) {
      y = space.x;
    } else {
      const View<const Real<T>> panel = p.y().block(first, 0, rows, extents.depth);
      pack<Blocking>(queue, Panel<T>{Side::kY, panel, y_norms, y}, precision);
    }

    // Each of Strassen's tiles adds to several blocks of D, so none can be left out of a triangle.
    const View<Real<T>> d = p.d().block(0, first, extents.x, rows);
    const TileOrder tiles =
        within(queue, all_tiles(space.x.rows, y.rows * kParts<T>, kResidueTileWidth * kParts<T>),
               Blocking::kCuts == 1 ? d.region : Region{}, space.tile_list);
    consumer.out = {space.residues, tiles.y_tiles, space.kPlanes};
    run_mainloop(queue, space.x, y, {tiles, y.steps}, space.kPlanes,
                 &verdicts.totals->finished_jobs, consumer);
    rebuild<T, Blocking>(
        queue, consumer.out,
        {{p.alpha, {}, {}, p.beta, d}, first, x_norms, y_norms, space.x.rows, y.rows}, precision);
  }
  return verdicts;
}

#define GM_INSTANTIATE(T)                 \
  template struct Int8Residue<T, Direct>; \
  template struct Int8Residue<T, Strassen>;
GM_INSTANTIATE(double)
GM_INSTANTIATE(Complex<float>)
GM_INSTANTIATE(Complex<double>)

}  // namespace gm::gpu::tensor
