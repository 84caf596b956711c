// A call that is too short for the pipeline, whose streams and marks cost about 15 us. Its copies
// and kernels are queued one after another on the caller's stream.
#pragma once
#include "staging/tile_worker.h"

namespace gm::staging {

// False, with nothing queued, if the call is not that short or the GPU has no room. When it returns
// or throws, nothing is in flight. If it throws, C has been written to only if it is direct or is
// not staged.
bool run_short_call(gpu::Queue& queue, const Plan& plan, TileWorker& worker);

}  // namespace gm::staging
