// The epilogue of the FP16 scheme: from one warp's sums to entries of D.
#pragma once
#include "gpu/tensor/mainloop.cuh"
#include "gpu/tensor/slab.cuh"
#include "gpu/tensor/verdicts.h"

namespace gm::gpu::tensor {

// A row's unit is scaled to this, which puts twice the unit near the top of FP16's range.
constexpr float kScaledUnit = 0x1p14F;

struct HalfOutput {
  RowProduct<float> p;
  const float *x_units, *y_units;
  Verdicts verdicts;
};

// A warp's rows of one tile.
template <int kWidth>
class RowWriter {
 public:
  static constexpr int kCount = kWidth / 2;  // accumulators in a thread
  struct alignas(16) Buffer {
    // Turns accumulators into whole rows, so that stores are coalesced at any alignment.
    float values[kWarpRows][kWarpSize + 8];
    float column_units[kWidth], row_units[kWarpRows];
    int refused_cells;
  };

  __device__ RowWriter(const HalfOutput& out, Buffer& buffer, int item, int row, int column)
      : out_(out), buffer_(buffer), item_(item), first_row_(row), first_column_(column) {}

  // Starts to fetch all that the rest needs, while the tensor cores still work.
  __device__ void prefetch() const {
    await_earlier_kernels();
    __syncwarp();
    fetch_units(buffer_.row_units, kWarpRows, out_.x_units, d().rows, first_row_);
    fetch_units(buffer_.column_units, kWidth, out_.y_units, d().cols, first_column_);
    if (lane_id() == 0)
      start_copy<1, 0>(&buffer_.refused_cells, &out_.verdicts.totals->refused, 0, 1);
    if (!out_.p.reads_output()) return;
    const int row = first_row_ + lane_id() % kWarpRows;
    for (int chunk = lane_id() / kWarpRows; chunk < kChunks; chunk += kWarpSize / kWarpRows) {
      const int column = first_column_ + chunk * kWarpSize;
      if (row < d().rows && column < d().cols) {
        asm volatile("prefetch.global.L2 [%0];" ::"l"(&d().item(item_)(row, column)));
      }
    }
  }

  // Ends the prefetch, and tells whether the scheme was to run at all.
  __device__ bool await_verdict() const {
    await_copies();
    return buffer_.refused_cells <= out_.verdicts.most_refused;
  }

  template <bool kReadsOutput>
  __device__ void store(const float (&total)[kCount]) const {
    if (first_row_ >= d().rows) return;
    float* corner = d().item(item_).data + first_row_ * d().row_step + first_column_;
    const uintptr_t addresses = reinterpret_cast<uintptr_t>(corner) | d().row_step * sizeof(float);
    if (addresses % sizeof(float4) == 0 && is_all_wanted()) {
      store_vectors<kReadsOutput>(total, corner);
    } else {
      store_entries<kReadsOutput>(total, corner + lane_id());
    }
  }

 private:
  static constexpr int kChunks = kWidth / kWarpSize;

  __device__ const View<float>& d() const { return out_.p.d(); }

  __device__ void fetch_units(float* to, int count, const float* units, int64_t rows,
                              int first) const {
    const int padded = round_up(static_cast<int>(rows), kStripRows);
    for (int i = 4 * lane_id(); i < count; i += 4 * kWarpSize) {
      start_copy<1, 0>(reinterpret_cast<float4*>(to + i),
                       reinterpret_cast<const float4*>(units + item_ * padded + first + i), 0,
                       first + i < padded ? 1 : 0);
    }
  }

  __device__ bool is_all_wanted() const {
    const int last_row = first_row_ + kWarpRows - 1;
    const int last_column = first_column_ + kWidth - 1;
    return buffer_.refused_cells == 0 && last_row < d().rows && last_column < d().cols &&
           d().region.contains(first_row_, last_column) &&
           d().region.contains(last_row, first_column_);
  }

  // A bit for each row that is to be written in this column.
  __device__ uint32_t rows_wanted(int column) const {
    if (column >= d().cols) return 0;
    uint32_t bits = (1U << min(static_cast<int>(d().rows) - first_row_, kWarpRows)) - 1;
    const Region& region = d().region;
    if (!region.contains(first_row_, column) ||
        !region.contains(first_row_ + kWarpRows - 1, column)) {
#pragma unroll 1
      for (int row = 0; row < kWarpRows; ++row) {
        if (!region.contains(first_row_ + row, column)) bits &= ~(1U << row);
      }
    }
    if (bits == 0 || buffer_.refused_cells == 0) return bits;
    return out_.verdicts.refuses(first_row_, column, item_) ? 0 : bits;
  }

  // Puts 32 columns in the buffer, with their rows' scales undone.
  __device__ void stage(const float (&total)[kCount], int chunk) const {
    const int lane = lane_id();
    const float unscale[]{buffer_.row_units[lane / 4] / kScaledUnit,
                          buffer_.row_units[lane / 4 + 8] / kScaledUnit};
    __syncwarp();
#pragma unroll
    for (int pair = 0; pair < 8; ++pair) {
      const int i = 16 * chunk + 2 * pair;
      *reinterpret_cast<float2*>(
          &buffer_.values[lane / 4 + pair % 2 * 8][pair / 2 * 8 + lane % 4 * 2]) = {
          total[i] * unscale[pair % 2], total[i + 1] * unscale[pair % 2]};
    }
    __syncwarp();
  }

  template <bool kReadsOutput>
  __device__ float entry(float staged, float column_unit, const float& old) const {
    const float value = out_.p.alpha * (staged * (column_unit / kScaledUnit));
    return kReadsOutput ? fmaf(out_.p.beta, old, value) : value;
  }

  // Both ways load everything before the first store, so that the latencies overlap.
  template <bool kReadsOutput>
  __device__ void store_vectors(const float (&total)[kCount], float* corner) const {
    constexpr int kRowsAtOnce = 4;
    const int row = lane_id() / 8;
    const int column = lane_id() % 8 * 4;
    const auto vector = [](float* first) { return reinterpret_cast<float4*>(first); };
    const auto at = [&](int chunk, int i) {
      return vector(corner + (row + i * kRowsAtOnce) * d().row_step + column + chunk * kWarpSize);
    };
    float4 olds[kChunks][kWarpRows / kRowsAtOnce];
#pragma unroll
    for (int chunk = 0; kReadsOutput && chunk < kChunks; ++chunk) {
#pragma unroll
      for (int i = 0; i < kWarpRows / kRowsAtOnce; ++i) olds[chunk][i] = __ldcs(at(chunk, i));
    }
#pragma unroll
    for (int chunk = 0; chunk < kChunks; ++chunk) {
      stage(total, chunk);
      const float4 units = *vector(&buffer_.column_units[chunk * kWarpSize + column]);
#pragma unroll
      for (int i = 0; i < kWarpRows / kRowsAtOnce; ++i) {
        const float4 sums = *vector(&buffer_.values[row + i * kRowsAtOnce][column]);
        const float4& old = olds[chunk][i];
        __stcs(at(chunk, i), {entry<kReadsOutput>(sums.x, units.x, old.x),
                              entry<kReadsOutput>(sums.y, units.y, old.y),
                              entry<kReadsOutput>(sums.z, units.z, old.z),
                              entry<kReadsOutput>(sums.w, units.w, old.w)});
      }
    }
  }

  template <bool kReadsOutput>
  __device__ void store_entries(const float (&total)[kCount], float* first) const {
    const int lane = lane_id();
    uint32_t wanted[kChunks];
#pragma unroll
    for (int chunk = 0; chunk < kChunks; ++chunk)
      wanted[chunk] = rows_wanted(first_column_ + chunk * kWarpSize + lane);
    float olds[kChunks][kWarpRows];
    if constexpr (kReadsOutput) {
      const float* from = first;
#pragma unroll
      for (int row = 0; row < kWarpRows; ++row, from += d().row_step) {
#pragma unroll
        for (int chunk = 0; chunk < kChunks; ++chunk) {
          olds[chunk][row] = (wanted[chunk] >> row & 1) != 0 ? __ldcs(from + chunk * kWarpSize) : 0;
        }
      }
    }
#pragma unroll
    for (int chunk = 0; chunk < kChunks; ++chunk) {
      stage(total, chunk);
      const float unit = buffer_.column_units[chunk * kWarpSize + lane];
      float* to = first + chunk * kWarpSize;
#pragma unroll
      for (int row = 0; row < kWarpRows; ++row, to += d().row_step) {
        const float value = entry<kReadsOutput>(buffer_.values[row][lane], unit, olds[chunk][row]);
        if ((wanted[chunk] >> row & 1) != 0) *to = value;
      }
    }
  }

  const HalfOutput& out_;
  Buffer& buffer_;
  int item_, first_row_, first_column_;
};

}  // namespace gm::gpu::tensor
