// Kernels that stand for the calling program's own.
#pragma once
#include "cuda/runtime.h"

namespace gm::test {

// `hold` marks flags[1], spins until flags[0] is set or 10 s have passed, and then marks flags[2].
constexpr const char* kSmallKernels = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry crash() { trap; }
.visible .entry hold(.param .u64 flags) {
  .reg .u64 address, now, deadline;
  .reg .u32 released;
  .reg .pred goes_on;
  ld.param.u64 address, [flags];
  st.volatile.u32 [address + 4], 1;
  mov.u64 deadline, %globaltimer;
  add.u64 deadline, deadline, 10000000000;
again:
  nanosleep.u32 100000;
  ld.volatile.u32 released, [address];
  mov.u64 now, %globaltimer;
  setp.eq.u32 goes_on, released, 0;
  setp.lt.and.u64 goes_on, now, deadline, goes_on;
  @goes_on bra again;
  st.volatile.u32 [address + 8], 1;
})";

inline void launch_small_kernel(const char* name, unsigned blocks, cudaStream_t stream,
                                void* argument = nullptr) {
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  CHECK_CUDA(
      cudaLibraryLoadData(&library, kSmallKernels, nullptr, nullptr, 0, nullptr, nullptr, 0));
  CHECK_CUDA(cudaLibraryGetKernel(&kernel, library, name));
  void* parameter = static_cast<void*>(&argument);
  CHECK_CUDA(cudaLaunchKernel(kernel, {blocks, 1, 1}, {256, 1, 1}, &parameter, 0, stream));
}

}  // namespace gm::test
