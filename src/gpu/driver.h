// The few driver calls that the runtime cannot make without starting CUDA or changing its state.
#pragma once
#include <cuda.h>

namespace gm::gpu {

struct Driver {
  decltype(&cuPointerGetAttributes) pointer_attributes;
  decltype(&cuCtxGetCurrent) current_context;
  decltype(&cuCtxSetCurrent) set_context;
  decltype(&cuCtxGetId) context_id;
};

// Null if the process has not loaded the driver, or is a forked child that must not use it.
const Driver* loaded_driver();

}  // namespace gm::gpu
