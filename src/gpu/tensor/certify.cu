// Proves a lower bound on the overlap for each cell of D, and records the verdicts.
#include "gpu/tensor/slab.cuh"
#include "gpu/tensor/verdicts.h"

namespace gm::gpu::tensor {
namespace {

constexpr int kWarps = 8;
constexpr int kThreads = kWarps * kWarpSize;

// The first row of one of a cell's strips. Past the end of the operand, the last strip stands in.
__device__ int strip_row(const Evidence& evidence, int cell, int strip) {
  return min(cell * kCellSize + strip * kStripRows, evidence.magnitudes.rows - kStripRows);
}

__device__ float least_cosine(const Evidence& evidence, int cell) {
  float least = 1;
#pragma unroll
  for (int strip = 0; strip < kCellSize / kStripRows; ++strip) {
    least = fminf(least, evidence.cosines[strip_row(evidence, cell, strip) / kStripRows]);
  }
  return least;
}

// The dot products of the magnitude bytes in one cell. Each warp has two strips of X and one of Y.
class ByteProducts {
 public:
  __device__ ByteProducts(const Evidence& x, const Evidence& y, int x_cell, int y_cell)
      : x_(x),
        y_(y),
        x_rows_{strip_row(x, x_cell, warp_id() / 4 * 2),
                strip_row(x, x_cell, warp_id() / 4 * 2 + 1)},
        y_row_(strip_row(y, y_cell, warp_id() % 4)) {}

  __device__ void add_step(int step) {
#pragma unroll 1
    for (int half = 0; half < 2; ++half) {
      // Any order of k will do, if it is the same for X and Y. So each lane takes a whole piece.
      const int piece = step * kStepPieces + half * 4 + lane_id() % 4;
      const Strip y = load(y_, y_row_, piece);
#pragma unroll
      for (int strip = 0; strip < 2; ++strip) {
        const Strip x = load(x_, x_rows_[strip], piece);
#pragma unroll
        for (int i = 0; i < 2; ++i) {
          const uint4& upper = x[2 * i];
          const uint4& lower = x[2 * i + 1];
#pragma unroll
          for (int j = 0; j < 4; ++j) {
            multiply(sums_[2 * strip + i][j], {upper.x, lower.x, upper.y, lower.y}, y[j].x, y[j].y);
            multiply(sums_[2 * strip + i][j], {upper.z, lower.z, upper.w, lower.w}, y[j].z, y[j].w);
          }
        }
      }
    }
  }

  // Over the whole block. A zero row gives 0 x Inf, a NaN that fminf passes over.
  __device__ float least_overlap() const {
    __shared__ float of_warp[kWarps];
    __syncthreads();
    float least = 1;
#pragma unroll
    for (int column = 0; column < 8; ++column) {
      const float y_weight = y_.weights[y_row_ + column / 2 * 8 + lane_id() % 4 * 2 + column % 2];
#pragma unroll
      for (int row = 0; row < 8; ++row) {
        const float x_weight = x_.weights[x_rows_[row / 4] + row % 4 * 8 + lane_id() / 4];
        const auto sum = static_cast<float>(sums_[row / 2][column / 2][row % 2 * 2 + column % 2]);
        least = fminf(least, sum * x_weight * y_weight);
      }
    }
    of_warp[warp_id()] = __int_as_float(__reduce_min_sync(kWholeWarp, __float_as_int(least)));
    __syncthreads();
    for (const float other : of_warp) least = fminf(least, other);
    return least;
  }

 private:
  using Strip = std::array<uint4, kStripRows / 8>;  // a lane's piece in each group of eight rows

  static __device__ Strip load(const Evidence& evidence, int first_row, int piece) {
    const char* from = evidence.magnitudes.at(0, first_row, piece) + lane_id() / 4 * kPieceBytes;
    Strip strip{};
#pragma unroll
    for (int group = 0; group < kStripRows / 8; ++group) {
      if (piece < evidence.pieces)
        strip[group] = *reinterpret_cast<const uint4*>(from + group * 8 * kStepBytes);
    }
    return strip;
  }
  static __device__ void multiply(int (&d)[4], uint4 a, uint32_t b0, uint32_t b1) {
    asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9},"
        " {%0,%1,%2,%3};"
        : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
  }

  const Evidence &x_, &y_;
  int x_rows_[2], y_row_;
  int sums_[4][4][4] = {};
};

// Adds steps of the sample until more of them would be unlikely to prove a cheaper level.
__device__ int level_from_bytes(ByteProducts products, int steps, const Requirements& requirements,
                                int level) {
  for (int done = 0; done < steps;) {
    for (const int end = min(steps, max(1, 2 * done)); done < end; ++done) products.add_step(done);
    const float proved = products.least_overlap();
    level = min(level, requirements.cheapest_level(proved));
    const float likely = proved * static_cast<float>(steps) / static_cast<float>(done);
    const bool good_enough = level == 0 || (level == 1 && requirements.cheapest_level(likely) > 0);
    if (good_enough) break;
  }
  return level;
}

// A thread tries the first bound on each cell. The whole block works on the second where needed.
__global__ __launch_bounds__(kThreads, 2) void certify_kernel(
    const __grid_constant__ Evidence x, const __grid_constant__ Evidence y,
    const __grid_constant__ Requirements requirements, const Verdicts verdicts) {
  __shared__ int levels[kThreads];
  __shared__ bool is_open[kThreads];
  await_earlier_kernels();
  const auto blocks = static_cast<int>(gridDim.x);
  const auto thread = static_cast<int>(threadIdx.x);
  for (auto first = static_cast<int>(blockIdx.x); first < verdicts.cells();
       first += blocks * kThreads) {
    const int cell = first + thread * blocks;
    levels[thread] = Requirements::kRefused;
    is_open[thread] = false;
    if (cell < verdicts.cells()) {
      const float x_cosine = least_cosine(x, cell / verdicts.y_cells);
      const float y_cosine = least_cosine(y, cell % verdicts.y_cells);
      if (x_cosine != kUnfit && y_cosine != kUnfit && requirements.levels > 0) {
        levels[thread] = requirements.cheapest_level(overlap_from_cosines(x_cosine, y_cosine));
        is_open[thread] = levels[thread] > 0;
      }
    }
    int level = levels[thread];
    if (__syncthreads_or(is_open[thread]) != 0) {
      for (int i = 0; i < kThreads && first + i * blocks < verdicts.cells(); ++i) {
        if (!is_open[i]) continue;
        const int open = first + i * blocks;
        const int found = level_from_bytes({x, y, open / verdicts.y_cells, open % verdicts.y_cells},
                                           x.magnitudes.steps, requirements, levels[i]);
        if (i == thread) level = found;
      }
      __syncthreads();
    }
    if (cell >= verdicts.cells()) continue;
    verdicts.is_refused[cell] = level == Requirements::kRefused;
    if (level == Requirements::kRefused) {
      verdicts.refused_cells[atomicAdd(&verdicts.totals->refused, 1)] = cell;
    } else if (level > 0) {
      atomicMax(&verdicts.totals->level, level);
    }
  }
}

}  // namespace

void certify(const Queue& queue, const Evidence& x, const Evidence& y,
             const Requirements& requirements, const Verdicts& verdicts) {
  const unsigned blocks = std::min(verdicts.cells(), 2 * queue.card().multiprocessors);
  launch(queue, certify_kernel, {blocks, kThreads}, x, y, requirements, verdicts);
}

}  // namespace gm::gpu::tensor
