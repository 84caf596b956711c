// The side of a problem that depends on its type, for code that knows bytes only.
#pragma once
#include "staging/crossing.h"
#include "staging/plan.h"

namespace gm::staging {

class TileWorker {
 public:
  virtual Transfer transfer(Operand operand, const Tile& tile, std::byte* packed) const = 0;
  // Queues a tile. `packed` has the copies of the operands, and null for those that have none.
  virtual void compute(gpu::Queue& queue, const Tile& tile,
                       const PerOperand<std::byte*>& packed) = 0;

 protected:
  ~TileWorker() = default;
};

}  // namespace gm::staging
