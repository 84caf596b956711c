// Blocks of one warpgroup that fetches and two that compute.
#pragma once
#include "gpu/tensor/warp.cuh"

namespace gm::gpu::tensor {

constexpr int kGroupWarps = 4;
constexpr int kConsumerWarps = 2 * kGroupWarps;
constexpr int kConsumerThreads = kConsumerWarps * kWarpSize;
constexpr int kSpecialisedThreads = kGroupWarps * kWarpSize + kConsumerThreads;

// Calls produce(warp) or consume(warp), numbering each role's warps from 0. The consumers get the
// registers that the producers do without. That works only if the kernel ends with this call and
// has __launch_bounds__(kSpecialisedThreads, 1).
template <int kProducerRegisters, class Produce, class Consume>
__device__ __forceinline__ void specialise_warps(Produce produce, Consume consume) {
  constexpr int kRegistersAtLaunch = 168;
  const int warp = warp_id();
  if (warp < kGroupWarps) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kProducerRegisters));
    produce(warp);
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(
        (3 * kRegistersAtLaunch - kProducerRegisters) / 2));
    consume(warp - kGroupWarps);
  }
}

}  // namespace gm::gpu::tensor
