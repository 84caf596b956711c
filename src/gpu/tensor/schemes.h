// The schemes, each of which computes the certified cells of one block of a product.
#pragma once
#include "gpu/tensor/residues.h"
#include "gpu/tensor/strassen.h"
#include "gpu/tensor/verdicts.h"

namespace gm::gpu::tensor {

// scratch_bytes() is what a scheme would use of `budget`, or the least it needs if that is more.
// run() queues the check of the data and the scheme's kernels.

// Float from three products of FP16 halves (after Ootomo and Yokota).
struct Fp16Split {
  using Element = float;
  static constexpr int kDepthLimit = kMostDepth;
  static constexpr int kLevelZeroModuli = 0;

  static int64_t scratch_bytes(const Card& card, const Extents& extents, int64_t budget);
  static Verdicts run(const Queue& queue, const RowProduct<float>& p, void* scratch, int64_t bytes);
};

// Double from INT8 products of residues. Blocking is Direct or Strassen.
template <class Blocking>
struct Int8Residue {
  using Element = double;
  static constexpr int kDepthLimit = kMostResidueDepth * Blocking::kCuts;
  static constexpr int kLevelZeroModuli = kLeastModuli;

  static int64_t scratch_bytes(const Card& card, const Extents& extents, int64_t budget);
  static Verdicts run(const Queue& queue, const RowProduct<double>& p, void* scratch,
                      int64_t bytes);
};

}  // namespace gm::gpu::tensor
