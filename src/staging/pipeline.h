// Runs a plan: sends blocks, computes tiles and fetches C, all at the same time. It knows bytes
// only. The calling thread makes every CUDA call, and starts each piece of work once it has seen
// that all which it needs is finished, so no stream waits for another.
#pragma once
#include "staging/channel.h"
#include "staging/plan.h"

namespace gm::staging {

// The side of a problem that depends on its type.
class TileWorker {
 public:
  virtual HostBlock block(Operand operand, const Tile& tile) const = 0;
  // Queues a tile. `packed` has the copies of the staged operands, and null for the others.
  virtual void compute(gpu::Queue& queue, const Tile& tile,
                       const PerOperand<std::byte*>& packed) = 0;

 protected:
  ~TileWorker() = default;
};

struct PipelineSetup {
  const Plan& plan;
  std::byte* device_memory;  // plan.bytes() of it
  std::byte* buffers;        // pinned, with room for the chunks of two channels
  int64_t chunk_bytes;
  PerOperand<bool> direct;  // see Transfer
  bool sends_output;
};

// When it returns or throws, nothing is in flight, and `delivered` says which blocks of a staged C
// are in the caller's array. Of the others, only those that are direct may have been written to.
void run_pipeline(gpu::SideStream& kernels, const PipelineSetup& setup, TileWorker& worker,
                  Progress& delivered);

}  // namespace gm::staging
