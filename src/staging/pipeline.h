// Runs a plan: sends blocks, computes tiles and fetches C, all at the same time. It knows bytes
// only. The calling thread makes every CUDA call. A kernel or a download is queued as soon as what
// it needs has been queued, and waits for that on the GPU.
#pragma once
#include "staging/channel.h"
#include "staging/tile_worker.h"

namespace gm::staging {

struct PipelineSetup {
  const Plan& plan;
  std::byte* device_memory;  // plan.bytes() of it, ready when the kernels' stream gets to it
  PinnedBuffer& buffers;
  int64_t chunk_bytes;
};

// When it returns or throws, nothing is in flight, and `delivered` says which blocks of a staged C
// are in the caller's array. Of the others, only those that are direct may have been written to.
void run_pipeline(gpu::SideStream& kernels, const PipelineSetup& setup, TileWorker& worker,
                  Progress& delivered);

}  // namespace gm::staging
