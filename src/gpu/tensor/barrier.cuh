// Hopper's barriers, and a ring of stages that they hand between fillers and readers.

#pragma once
#include <cuda/ptx>

#include "gpu/tensor/warp.cuh"

namespace gm::gpu::tensor {

__device__ inline int cluster_rank() {
  return static_cast<int>(cuda::ptx::get_sreg_cluster_ctarank());
}
__device__ inline int cluster_blocks() {
  return static_cast<int>(cuda::ptx::get_sreg_cluster_nctarank());
}

// The address of the same shared variable in another block of the cluster.
__device__ inline uint32_t address_in_block(const void* variable, int rank) {
  uint32_t address = 0;
  asm("mapa.shared::cluster.u32 %0, %1, %2;"
      : "=r"(address)
      : "r"(shared_address(variable)), "r"(rank));
  return address;
}

// The two halves of a barrier for all threads of a cluster. It does not order their memory
// accesses, which would cost a wait for all their stores.
__device__ inline void cluster_arrive() {
  asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
}
__device__ inline void cluster_wait() { asm volatile("barrier.cluster.wait;" ::: "memory"); }

// Other blocks of the cluster may use it after the next cluster barrier.
__device__ inline void initialise_barrier(uint64_t* barrier, uint32_t arrivals) {
  cuda::ptx::mbarrier_init(barrier, arrivals);
  cuda::ptx::fence_mbarrier_init(cuda::ptx::sem_release, cuda::ptx::scope_cluster);
}

__device__ inline void await_phase(uint64_t* barrier, uint32_t parity) {
  while (!cuda::ptx::mbarrier_try_wait_parity(barrier, parity)) {
  }
}

template <int kStages>
struct RingPosition {
  int stage = 0;
  uint32_t parity = 0;

  __device__ void advance() {
    if (++stage == kStages) {
      stage = 0;
      parity ^= 1;
    }
  }
};

template <int kStages>
struct Ring {
  uint64_t full[kStages], empty[kStages];

  // For the whole block, which must then synchronise.
  __device__ void initialise(uint32_t fillers, uint32_t readers) {
    if (threadIdx.x >= kStages) return;
    initialise_barrier(&full[threadIdx.x], fillers);
    initialise_barrier(&empty[threadIdx.x], readers);
  }
  __device__ void await_full(const RingPosition<kStages>& at) {
    await_phase(&full[at.stage], at.parity);
  }
  // A new barrier counts as having finished the phase before its first, so every stage starts
  // empty.
  __device__ void await_empty(const RingPosition<kStages>& at) {
    await_phase(&empty[at.stage], at.parity ^ 1);
  }
};

}  // namespace gm::gpu::tensor
