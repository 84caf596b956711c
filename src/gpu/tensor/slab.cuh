// The one reader of callers' operands: any layout, leading dimension and alignment.
#pragma once
#include "core/view.h"

#include "gpu/tensor/packed.h"
#include "gpu/tensor/warp.cuh"

namespace gm::gpu::tensor {

// A strip of rows by 128 bytes of k, in shared memory. One warp fetches it.
template <class T>
struct Slab {
  static constexpr int kDepth = 128 / sizeof(T);
  T values[kStripRows][kDepth + 1];  // the odd length keeps rows and columns free of bank conflicts

  // Starts the copy. What lies outside the operand is not read, and becomes 0.
  __device__ void fetch(const View<const T>& operand, int64_t first_row, int64_t first_term) {
    const int lane = lane_id();
    const auto rows = static_cast<int>(std::clamp<int64_t>(operand.rows - first_row, 0, 32));
    const auto terms = static_cast<int>(std::clamp<int64_t>(operand.cols - first_term, 0, 32));
    // The lanes lie along whichever direction is contiguous.
    if (operand.col_step == 1) {
      constexpr int kRowsAtOnce = kWarpSize / kDepth;
      const int row = lane / kDepth;
      const int term = lane % kDepth;
      copy<kRowsAtOnce*(kDepth + 1)>(
          &values[row][term], &operand(first_row + row, first_term + term),
          kRowsAtOnce * operand.row_step, term < terms ? ceil_div(rows - row, kRowsAtOnce) : 0);
    } else {
      copy<1>(&values[lane][0], &operand(first_row + lane, first_term), operand.col_step,
              lane < rows ? terms : 0);
    }
  }

  // Waits for the copy and gives each lane its row. Then the slab may be fetched into again.
  __device__ void read(T (&row)[kDepth]) const {
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncwarp();
#pragma unroll
    for (int term = 0; term < kDepth; ++term) row[term] = values[lane_id()][term];
    __syncwarp();
  }

 private:
  template <int kToStep>
  static __device__ void copy(T* to, const T* from, int64_t from_step, int inside) {
    const uint32_t target = shared_address(to);
#pragma unroll
    for (int i = 0; i < kDepth; ++i, from += from_step) {
      asm volatile(
          "{.reg .pred outside; setp.le.s32 outside, %2, %3;"
          " cp.async.ca.shared.global [%0], [%1], %4, outside;}" ::"r"(
              target + i * kToStep * static_cast<uint32_t>(sizeof(T))),
          "l"(from), "r"(inside), "r"(i), "n"(sizeof(T))
          : "memory");
    }
  }
};

}  // namespace gm::gpu::tensor
