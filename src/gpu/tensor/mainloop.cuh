// The mainloop of every scheme: persistent blocks, in which one warp copies packed operands into
// shared memory and two warpgroups multiply them.
#pragma once
#include "gpu/tensor/barrier.cuh"
#include "gpu/tensor/schedule.h"
#include "gpu/tensor/wgmma.cuh"

namespace gm::gpu::tensor {

constexpr int kGroupWarps = 4;
constexpr int kConsumerWarps = 2 * kGroupWarps;
constexpr int kWarpRows = kTileRows / kConsumerWarps;
constexpr int kMainloopThreads = (kGroupWarps + kConsumerWarps) * kWarpSize;

// A Consumer has: kTileWidth, in rows of Y; a WarpBuffer type, for its epilogue; planes(), which
// is 0 if the scheme is not to run; and operator()(feed, job).
template <class Consumer>
struct MainloopMemory {
  static constexpr int kXBytes = kTileRows * kStepBytes;
  static constexpr int kYBytes = Consumer::kTileWidth * kStepBytes;
  static constexpr int kStages =
      (226 * 1024 - kConsumerWarps * sizeof(typename Consumer::WarpBuffer)) / (kXBytes + kYBytes);

  char x[kStages][kXBytes], y[kStages][kYBytes];
  typename Consumer::WarpBuffer buffers[kConsumerWarps];
  Ring<kStages> ring;
};

// A consumer warp's view of the stages.
template <class Consumer>
class Feed {
 public:
  struct Step {
    wgmma::Descriptor x, y;
  };

  __device__ Feed(MainloopMemory<Consumer>& memory, int warp) : memory_(memory), warp_(warp) {}

  __device__ Step acquire() {
    memory_.ring.await_full(next_);
    const int stage = next_.stage;
    next_.advance();
    return {wgmma::Descriptor(memory_.x[stage] + warp_ / kGroupWarps * wgmma::kRows * kStepBytes),
            wgmma::Descriptor(memory_.y[stage])};
  }

  // Hands the oldest acquired stage back to both producers of the cluster.
  __device__ void release() {
    if (lane_id() < kClusterBlocks) {
      asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(
                       address_in_block(&memory_.ring.empty[oldest_.stage], lane_id()))
                   : "memory");
    }
    oldest_.advance();
  }

  // Among the consumer warps of the cluster, in the order of their rows.
  __device__ int warp() const { return cluster_rank() * kConsumerWarps + warp_; }
  __device__ int first_row(const Job& job) const {
    return job.x_tile * kClusterRows + warp() * kWarpRows;
  }
  __device__ typename Consumer::WarpBuffer& buffer() const { return memory_.buffers[warp_]; }

 private:
  MainloopMemory<Consumer>& memory_;
  int warp_;
  RingPosition<MainloopMemory<Consumer>::kStages> next_, oldest_;
};

// Unlike a test of the lane, this lets the compiler keep the copies' operands in uniform registers.
__device__ inline bool is_elected_lane() {
  uint32_t elected = 0;
  asm volatile("{.reg .pred p; elect.sync _|p, 0xffffffff; selp.b32 %0, 1, 0, p;}" : "=r"(elected));
  return elected != 0;
}

// Rows past the end of an operand are not copied. What the stage holds in their place reaches only
// entries past the end of D.
template <class Consumer, int kStages>
__device__ void produce(MainloopMemory<Consumer>& memory, RingPosition<kStages>& next,
                        const Packed& x, const Packed& y, const Job& job) {
  namespace ptx = cuda::ptx;
  constexpr int kShare = Consumer::kTileWidth / kClusterBlocks;
  const auto bytes = [](const Packed& operand, int first_row, int rows) {
    return static_cast<uint32_t>(std::clamp(operand.rows - first_row, 0, rows) * kStepBytes);
  };
  const int x_row = job.x_tile * kClusterRows + cluster_rank() * kTileRows;
  const int y_row = job.y_tile * Consumer::kTileWidth;
  const int share_row = cluster_rank() * kShare;
  const uint32_t x_bytes = bytes(x, x_row, kTileRows);
  const uint32_t share_bytes = bytes(y, y_row + share_row, kShare);
  const uint32_t expected = x_bytes + bytes(y, y_row, Consumer::kTileWidth);
  const int first_piece = job.first_step * kStepPieces;
  const char* x_from = x.at(job.plane, x_row, first_piece);
  const char* y_from = y.at(job.plane, y_row + share_row, first_piece);

  for (int step = job.first_step; step < job.end_step; ++step) {
    uint64_t* full = &memory.ring.full[next.stage];
    memory.ring.await_empty(next);
    if (is_elected_lane()) {
      ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, full,
                                     expected);
      if (x_bytes > 0) {
        ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, memory.x[next.stage], x_from,
                           x_bytes, full);
      }
      if (share_bytes > 0) {
        ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global,
                           memory.y[next.stage] + share_row * kStepBytes, y_from, share_bytes, full,
                           uint16_t{(1 << kClusterBlocks) - 1});
      }
    }
    x_from += int64_t{x.rows} * kStepBytes;
    y_from += int64_t{y.rows} * kStepBytes;
    next.advance();
  }
}

template <class Consumer>
__global__ __launch_bounds__(kMainloopThreads,
                             1) void mainloop_kernel(const Packed x, const Packed y,
                                                     const Schedule schedule,
                                                     const __grid_constant__ Consumer consumer) {
  extern __shared__ __align__(128) char shared_memory[];
  auto& memory = *reinterpret_cast<MainloopMemory<Consumer>*>(shared_memory);
  memory.ring.initialise(1, kClusterBlocks * kConsumerWarps);
  __syncthreads();
  cluster_arrive();
  cluster_wait();
  await_earlier_kernels();
  const int jobs = schedule.jobs(consumer.planes());
  const auto first_job = static_cast<int>(blockIdx.x / kClusterBlocks);
  const auto clusters = static_cast<int>(gridDim.x / kClusterBlocks);
  const int warp = warp_id() - kGroupWarps;
  // Each branch ends by waiting for the other block, which still signals this one's barriers.
  if (warp < 0) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    if (warp == -1) {
      RingPosition<MainloopMemory<Consumer>::kStages> next;
      for (int index = first_job; index < jobs; index += clusters) {
        produce(memory, next, x, y, schedule.job(index));
      }
    }
    cluster_arrive();
    cluster_wait();
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    Feed<Consumer> feed(memory, warp);
    for (int index = first_job; index < jobs; index += clusters) {
      const Job job = schedule.job(index);
      if (feed.first_row(job) / wgmma::kRows * wgmma::kRows < x.rows) {
        consumer(feed, job);
        continue;
      }
      for (int step = job.first_step; step < job.end_step; ++step) {  // no rows for this warpgroup
        feed.acquire();
        __syncwarp();
        feed.release();
      }
    }
    cluster_arrive();
    cluster_wait();
  }
}

inline int cluster_count(const Card& card) { return card.multiprocessors / kClusterBlocks; }

template <class Consumer>
void run_mainloop(const Queue& queue, const Packed& x, const Packed& y, const Schedule& schedule,
                  int most_planes, const Consumer& consumer) {
  const unsigned blocks =
      kClusterBlocks * std::min(cluster_count(queue.card()), schedule.jobs(most_planes));
  launch(queue, mainloop_kernel<Consumer>,
         {blocks, kMainloopThreads, sizeof(MainloopMemory<Consumer>), kClusterBlocks}, x, y,
         schedule, consumer);
}

}  // namespace gm::gpu::tensor
