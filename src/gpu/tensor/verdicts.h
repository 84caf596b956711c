// What the check of the data leaves on the GPU for the kernels after it. The host never waits for
// it.
#pragma once
#include "core/problem.h"
#include "gpu/gpu.h"
#include "gpu/tensor/blocks.h"
#include "gpu/tensor/certificate.h"
#include "gpu/tensor/packed.h"
#include "gpu/tensor/tile_order.h"

namespace gm::gpu::tensor {

// A product as the tensor kernels see it: D = alpha X Y' + beta D, where D is C's transpose. So
// both operands are sets of rows along k, and D is row-major like the accumulators.
template <class T>
struct RowProduct : Operands<T> {
  explicit RowProduct(const Product<T>& p)
      : Operands<T>{p.alpha, p.b.transposed(), p.a, p.beta, p.c.transposed(), p.batch} {}
  GM_HOST_DEVICE const View<const T>& x() const { return this->a; }
  GM_HOST_DEVICE const View<const T>& y() const { return this->b; }
  GM_HOST_DEVICE const View<T>& d() const { return this->c; }
  // Whether X is Y, as in syrk. Then its rows are surveyed and packed once.
  bool is_gram() const { return have_same_elements(x(), y()); }
  Extents extents() const { return {x().rows, y().rows, x().cols, this->batch}; }
};

// D is judged in square cells. A scheme computes a cell only if all its entries are certified.
constexpr int kCellSize = 128;

inline TileOrder all_cells(const Extents& extents) {
  return TileOrder::of_all(extents.x, extents.y, kCellSize, kCellSize, 12, extents.items);
}

// What the second bound needs to know about an operand's rows, and the first about its strips. The
// items of a batch follow each other, and each has a plane of magnitudes.
struct Evidence {
  float* cosines;  // the least in each strip
  float* weights;
  Packed magnitudes;
  int pieces;  // of each row of magnitudes

  GM_HOST_DEVICE int first_row(int item) const { return item * magnitudes.rows; }
};

struct Verdicts {
  struct Totals {
    int refused;             // cells
    int level;               // the highest that a certified cell needs
    unsigned finished_jobs;  // for the mainloop, which needs a counter that starts at 0
  };
  TileOrder cells;
  Totals* totals = nullptr;
  bool* is_refused = nullptr;    // for each cell, row by row
  int* refused_cells = nullptr;  // a list for a TileOrder, in no fixed order
  int most_refused = 0;          // with more, it is quicker to compute every cell natively
  // For the fallback, if it splits cells along k. All scratch from `spare` on is free once the
  // scheme has ended.
  static constexpr int kMostMeetings = 1024;
  int* arrivals = nullptr;
  char* spare = nullptr;

  GM_HOST_DEVICE bool scheme_runs() const { return totals->refused <= most_refused; }
  GM_HOST_DEVICE bool& refusal_of(Position cell) const {
    return is_refused[(cell.item * cells.x_tiles + cell.x) * cells.y_tiles + cell.y];
  }
  // For an entry in D's region.
  GM_HOST_DEVICE bool refuses(int x_row, int y_row, int item = 0) const {
    return refusal_of({x_row / kCellSize, y_row / kCellSize, item});
  }
};

// The scratch of the check. It comes before the rest of a scheme's.
template <class T>
struct Checklist {
  struct Rows {
    T* sizes;  // what the scheme scales each row by; 0 for a row that it must treat as zeros
    Evidence evidence;
  };
  Rows x, y;
  Verdicts verdicts;

  int* cell_list;
  // The most that the scheme's own Exchange needs. Their counters follow the fallback's, and the
  // survey zeroes them all.
  int scheme_meetings;

  Checklist(Arena& arena, const Extents& extents, int most_meetings = 0)
      : x(take_rows(arena, extents.x, extents)),
        y(take_rows(arena, extents.y, extents)),
        verdicts{all_cells(extents)},
        cell_list(arena.take<int>(verdicts.cells.count)),
        scheme_meetings(most_meetings) {
    verdicts.totals = arena.take<Verdicts::Totals>(1);
    verdicts.is_refused = arena.take<bool>(verdicts.cells.count);
    verdicts.refused_cells = arena.take<int>(verdicts.cells.count);
    verdicts.arrivals = arena.take<int>(meetings());
    verdicts.spare = arena.take<char>(0);
  }

  GM_HOST_DEVICE int meetings() const { return Verdicts::kMostMeetings + scheme_meetings; }
  int* scheme_arrivals() const { return verdicts.arrivals + Verdicts::kMostMeetings; }

 private:
  static Rows take_rows(Arena& arena, int64_t count, const Extents& extents) {
    const auto depth = static_cast<int>(extents.depth);
    const auto items = static_cast<int>(extents.items);
    constexpr int kSlabDepth = 128 / sizeof(T);
    const int rows = round_up(static_cast<int>(count), kStripRows);
    const int stride = sample_stride(depth);
    const int pieces = ceil_div(depth, kSlabDepth * stride) * kSlabDepth / kPieceBytes;
    // A smaller block of the same product may sample more of its k, and must fit the same scratch.
    const int room = std::max(pieces, std::min(depth, 1024) / kPieceBytes);
    Packed magnitudes = take_planes(arena, items, rows, ceil_div(room, kStepPieces));
    magnitudes.steps = ceil_div(pieces, kStepPieces);
    const int all_rows = items * rows;
    return {arena.take<T>(all_rows),
            {arena.take<float>(all_rows / kStripRows), arena.take<float>(all_rows), magnitudes,
             pieces}};
  }
};

// Judges each cell from the evidence that survey() gathered.
void certify(const Queue& queue, const Evidence& x, const Evidence& y,
             const Requirements& requirements, const Verdicts& verdicts);

}  // namespace gm::gpu::tensor
