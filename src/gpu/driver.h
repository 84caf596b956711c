// The few driver calls that the runtime cannot make without starting CUDA or changing its state.
#pragma once
#include <cuda.h>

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
};

// Null if the process has not loaded the driver, or is a forked child that must not use it.
const Driver* loaded_driver();

}  // namespace gm::gpu
