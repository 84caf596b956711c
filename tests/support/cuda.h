// For tests that call the CUDA runtime themselves.
#pragma once
#include <cuda_runtime_api.h>

#include "support/test.h"

#define CHECK_CUDA(call)                                                   \
  [](cudaError_t error) {                                                  \
    if (error != cudaSuccess) FAIL(#call ": ", cudaGetErrorString(error)); \
  }(call)
