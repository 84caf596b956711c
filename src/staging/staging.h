// Runs a problem on the GPU when some of its arrays are in host memory.
#pragma once
#include "core/route.h"
#include "gpu/gpu.h"

namespace gm::staging {

// Tests shrink these, so that a tiny problem has many tiles and chunks.
struct Grain {
  double step_seconds = 4e-6;
  int64_t least_chunk_bytes = int64_t{512} << 10;
  int64_t most_chunk_bytes = int64_t{4} << 20;
  // With less device memory than this, the tiles are too small to beat the host.
  int64_t least_budget = int64_t{4} << 20;
};

struct Result {
  Route route;  // of the first tile, which is the largest
  gpu::Outcome outcome;
  bool left_to_caller = false;
};

// Returns with the result in place. If the GPU fails or is full, and `host_may_finish`, the host
// computes what is left, and the outcome names its kernel. With `caller_may_redo`, a failure that
// came before any of C was delivered leaves the whole problem to the caller.
template <class Problem>
Result run(gpu::Queue& queue, const Options& options, const Problem& p, const Residence& residence,
           bool host_may_finish, const Grain& grain = {}, bool caller_may_redo = false);

}  // namespace gm::staging
