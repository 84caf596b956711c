// The schemes, each of which computes the certified cells of one block of a product.
#pragma once
#include "gpu/tensor/moduli.h"
#include "gpu/tensor/strassen.h"
#include "gpu/tensor/verdicts.h"

namespace gm::gpu::tensor {

// A scheme takes real products, and so their extents. scratch_bytes() is what it would use of
// `budget`, or the least it needs if that is more. run() queues the check of the data and the
// scheme's kernels; `cost` is from scheme_cost().

// Float from three products of FP16 halves (after Ootomo and Yokota).
struct Fp16Split {
  static constexpr Kernel kKernel = Kernel::kFp16Split;
  static constexpr int kDepthLimit = kMostDepth;
  static constexpr bool kTakesBatches = true;
  static constexpr int kLevelZeroModuli = 0;

  static int64_t scratch_bytes(const Card& card, const Extents& extents, int64_t budget);
  static Verdicts run(const Queue& queue, const RowProduct<float>& p, void* scratch, int64_t bytes,
                      double cost);
};

// INT8 products of residues. Blocking is Direct or Strassen. For a complex T, the real product must
// be an embedded one.
template <class T, class Blocking>
struct Int8Residue {
  static constexpr Kernel kKernel =
      Blocking::kCuts == 1 ? Kernel::kInt8Residue : Kernel::kInt8Strassen;
  static constexpr int kDepthLimit = kMostResidueDepth * Blocking::kCuts * kParts<T>;
  static constexpr bool kTakesBatches = false;  // it wins only on products that fill the GPU
  static constexpr int kLevelZeroModuli = Moduli<T>::kLeast;
  static_assert(kDepthLimit <= kMostDepth);

  static int64_t scratch_bytes(const Card& card, const Extents& extents, int64_t budget);
  static Verdicts run(const Queue& queue, const RowProduct<Real<T>>& p, void* scratch,
                      int64_t bytes, double cost);
};

}  // namespace gm::gpu::tensor
