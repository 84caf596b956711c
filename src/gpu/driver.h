// The driver calls that the runtime cannot make without starting CUDA or changing its state, and
// those of every call, to each of which the runtime would add 40 to 150 ns.
#pragma once
#include <cuda.h>

#include "gpu/check.h"

namespace gm::gpu {

struct Driver {
  decltype(&cuPointerGetAttributes) pointer_attributes;
  decltype(&cuCtxGetCurrent) current_context;
  decltype(&cuCtxGetDevice) current_device;
  decltype(&cuCtxPushCurrent) push_context;
  decltype(&cuCtxPopCurrent) pop_context;
  decltype(&cuDevicePrimaryCtxRetain) retain_primary;
  decltype(&cuDevicePrimaryCtxRelease) release_primary;
  decltype(&cuCtxGetId) context_id;
  decltype(&cuStreamIsCapturing) is_capturing;
  decltype(&cuStreamGetId) stream_id;
  decltype(&cuThreadExchangeStreamCaptureMode) exchange_capture_mode;
  decltype(&cuLaunchKernelEx) launch;
};

// Null if the process has not loaded the driver, or is a forked child that must not use it.
const Driver* loaded_driver();

// As for the runtime's errors, which have the same numbers.
inline void check(CUresult result, const char* doing) {
  check(static_cast<cudaError_t>(result), doing);
}

}  // namespace gm::gpu
