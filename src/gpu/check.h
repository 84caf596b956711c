#pragma once
#include <cuda_runtime_api.h>

#include "core/failure.h"

namespace gm::gpu {

// The CUDA runtime is linked statically, so the error state that this clears is not the caller's.
inline void check(cudaError_t error, const char* doing) {
  if (error == cudaSuccess) return;
  cudaGetLastError();
  fail(error == cudaErrorMemoryAllocation ? GM_OUT_OF_MEMORY : GM_DEVICE_ERROR,
       "CUDA failed while ", doing, ": ", cudaGetErrorString(error));
}

}  // namespace gm::gpu
