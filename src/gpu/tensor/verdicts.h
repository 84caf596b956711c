// What the check of the data leaves on the GPU for the kernels after it. The host never waits for
// it.
#pragma once
#include "core/problem.h"
#include "gpu/gpu.h"
#include "gpu/tensor/blocks.h"
#include "gpu/tensor/certificate.h"
#include "gpu/tensor/packed.h"

namespace gm::gpu::tensor {

// A product as the tensor kernels see it: D = alpha X Y' + beta D, where D is C's transpose. So
// both operands are sets of rows along k, and D is row-major like the accumulators.
template <class T>
struct RowProduct : Operands<T> {
  explicit RowProduct(const Product<T>& p)
      : Operands<T>{p.alpha, p.b.transposed(), p.a, p.beta, p.c.transposed()} {}
  GM_HOST_DEVICE const View<const T>& x() const { return this->a; }
  GM_HOST_DEVICE const View<const T>& y() const { return this->b; }
  GM_HOST_DEVICE const View<T>& d() const { return this->c; }
  Extents extents() const { return {x().rows, y().rows, x().cols}; }
};

// D is judged in square cells. A scheme computes a cell only if all its entries are certified.
constexpr int kCellSize = 128;

// What the second bound needs to know about an operand's rows, and the first about its strips.
struct Evidence {
  float* cosines;  // the least in each strip
  float* weights;
  Packed magnitudes;
  int pieces;  // of each row of magnitudes
};

struct Verdicts {
  struct Totals {
    int refused;             // cells
    int level;               // the highest that a certified cell needs
    unsigned finished_jobs;  // for the mainloop, which needs a counter that starts at 0
  };
  Totals* totals;
  bool* is_refused;    // for each cell
  int* refused_cells;  // in no fixed order
  int x_cells, y_cells;
  int most_refused;  // with more, it is quicker to compute every cell natively

  GM_HOST_DEVICE int cells() const { return x_cells * y_cells; }
  GM_HOST_DEVICE bool scheme_runs() const { return totals->refused <= most_refused; }
  GM_HOST_DEVICE bool refuses(int x_row, int y_row) const {
    return is_refused[x_row / kCellSize * y_cells + y_row / kCellSize];
  }
};

// The scratch of the check.
template <class T>
struct Checklist {
  struct Rows {
    T* sizes;  // what the scheme scales each row by; 0 for a row that it must treat as zeros
    Evidence evidence;
  };
  Rows x, y;
  Verdicts verdicts;

  // `cost` is the scheme's time as a share of the native time.
  Checklist(Arena& arena, const Extents& extents, double cost)
      : x(take_rows(arena, extents.x, extents.depth)),
        y(take_rows(arena, extents.y, extents.depth)) {
    verdicts.x_cells = static_cast<int>(ceil_div<int64_t>(extents.x, kCellSize));
    verdicts.y_cells = static_cast<int>(ceil_div<int64_t>(extents.y, kCellSize));
    verdicts.totals = arena.take<Verdicts::Totals>(1);
    verdicts.is_refused = arena.take<bool>(verdicts.cells());
    verdicts.refused_cells = arena.take<int>(verdicts.cells());
    verdicts.most_refused =
        std::min(verdicts.cells() - 1, static_cast<int>(verdicts.cells() * (1 - cost)));
  }

 private:
  static Rows take_rows(Arena& arena, int64_t count, int64_t depth) {
    constexpr int kSlabDepth = 128 / sizeof(T);
    const int rows = round_up(static_cast<int>(count), kStripRows);
    const int stride = sample_stride(static_cast<int>(depth));
    const int pieces =
        ceil_div(static_cast<int>(depth), kSlabDepth * stride) * kSlabDepth / kPieceBytes;
    // A smaller block of the same product may sample more of its k, and must fit the same scratch.
    const int room = std::max(pieces, std::min(static_cast<int>(depth), 1024) / kPieceBytes);
    Packed magnitudes = take_planes(arena, 1, rows, ceil_div(room, kStepPieces));
    magnitudes.steps = ceil_div(pieces, kStepPieces);
    return {arena.take<T>(rows),
            {arena.take<float>(rows / kStripRows), arena.take<float>(rows), magnitudes, pieces}};
  }
};

// Judges each cell from the evidence that survey() gathered.
void certify(const Queue& queue, const Evidence& x, const Evidence& y,
             const Requirements& requirements, const Verdicts& verdicts);

}  // namespace gm::gpu::tensor
