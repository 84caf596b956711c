#include "core/route.h"

#include "core/few_terms_tiling.h"
#include "core/placement.h"
#include "core/tensor_cost.h"
#include "core/thin_route.h"

namespace gm {
namespace {

bool can_run(Kernel kernel, const Shape& shape, const Options& options, const Card& card) {
  const bool product = shape.operation == Operation::kProduct;
  const bool scheme = product && card.hopper && options.math == Math::kAuto;
  switch (kernel) {
    case Kernel::kHostLoop: return true;
    case Kernel::kOpenBlas: return product;
    case Kernel::kCublas: return product && shape.suits_cublas;
    case Kernel::kScale: return shape.operation == Operation::kScale;
    case Kernel::kHadamard: return shape.operation == Operation::kHadamard;
    case Kernel::kDot: return shape.operation == Operation::kDot;
    case Kernel::kFmaTiles: return product;
    case Kernel::kMmaTiles:
    case Kernel::kFewColumns: return product && card.hopper;
    case Kernel::kFewTerms: return product && shape.k <= kMostFewTerms;
    case Kernel::kFp16Split:
    case Kernel::kInt8Residue:
    case Kernel::kInt8Strassen: return scheme && has_scheme(kernel, shape);
    case Kernel::kFp64Tiles: return product && card.hopper;
  }
  return false;
}

Route gpu_route(const Shape& shape, const Options& options, const Card& card) {
  switch (shape.operation) {
    case Operation::kScale: return {Kernel::kScale, "alpha or k is 0"};
    case Operation::kHadamard: return {Kernel::kHadamard, "cuBLAS has no Hadamard product"};
    case Operation::kDot: return {Kernel::kDot, "cuBLAS has no dot product of matrices"};
    case Operation::kProduct: break;
  }
  if (!shape.suits_cublas) {
    return {Kernel::kFmaTiles, "cuBLAS cannot take this conjugate or increment"};
  }
  if (options.backend == Backend::kCublas) return {Kernel::kCublas, "backend=cublas"};
  if (const std::optional<Route> thin = thin_route(shape, card)) return *thin;
  if (options.math == Math::kNative) return {Kernel::kCublas, "math=native"};
  if (!card.hopper) return {Kernel::kCublas, "the tensor-core schemes need a Hopper GPU"};
  if (const std::optional<Kernel> scheme = scheme_that_beats_cublas(shape)) {
    return {*scheme, "large enough to repay checking and packing the data"};
  }
  return {Kernel::kCublas, "too small or thin to repay packing the data"};
}

}  // namespace

Route host_route(const Shape& shape, const Options& options, const char* reason) {
  constexpr int64_t kShortSum = 64;  // a loop is done before OpenBLAS would have begun
  const bool product = shape.operation == Operation::kProduct;
  const bool pays = product ? !is_batch_of_tiny_products(shape) : shape.terms() > kShortSum;
  const bool blas = options.kernel != Kernel::kHostLoop &&
                    (pays || (product && options.kernel == Kernel::kOpenBlas));
  return {blas ? Kernel::kOpenBlas : Kernel::kHostLoop, reason};
}

bool insists_on_gpu(const Options& options) {
  if (options.backend == Backend::kAuto) return options.kernel && runs_on_gpu(*options.kernel);
  return options.backend != Backend::kHost;
}

Route choose_route(const Shape& shape, const Residence& residence, const Options& options,
                   const Machine& machine) {
  if (options.backend == Backend::kHost) return host_route(shape, options, "backend=host");
  const bool on_gpu = insists_on_gpu(options);
  if (options.kernel && runs_on_gpu(*options.kernel) == on_gpu &&
      can_run(*options.kernel, shape, options, machine.card)) {
    return {*options.kernel, "the kernel option"};
  }
  if (!on_gpu) {
    if (const char* reason = reason_to_stay_on_host(shape, residence, machine)) {
      const bool tiny = shape.batch == 1 && is_tiny(shape.is_complex, shape.m, shape.n, shape.k);
      return tiny ? Route{Kernel::kHostLoop, reason} : host_route(shape, options, reason);
    }
  }
  return gpu_route(shape, options, machine.card);
}

}  // namespace gm
