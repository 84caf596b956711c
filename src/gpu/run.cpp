// From a kernel's name to its code.
#include "gpu/cublas.h"
#include "gpu/gpu.h"
#include "gpu/kernels/kernels.h"
#include "gpu/tensor/tensor.h"

namespace gm::gpu {

namespace {

// Where cuBLAS is missing, or the GPU is too full for it, kernels that need no scratch stand in.
template <class T>
Kernel multiply_in_cublas(Queue& queue, const Product<T>& p) {
  if (shape_of(p).suits_cublas && cublas_multiply(queue, p)) return Kernel::kCublas;
  Receipt none;
  if (queue.card().hopper && tensor::multiply(queue, Kernel::kFp64Tiles, p, none))
    return Kernel::kFp64Tiles;
  multiply_tiles(queue, Kernel::kFmaTiles, p);
  return Kernel::kFmaTiles;
}

}  // namespace

template <class Problem>
Outcome run(Queue& queue, Kernel kernel, const Problem& p, Receipt receipt) {
  using T = typename Problem::Element;
  if constexpr (std::is_same_v<Problem, Scale<T>>) {
    scale(queue, p);
  } else if constexpr (std::is_same_v<Problem, Hadamard<T>>) {
    hadamard(queue, p);
  } else if constexpr (std::is_same_v<Problem, Dot<T>>) {
    dot(queue, p);
  } else if (kernel == Kernel::kFmaTiles || kernel == Kernel::kMmaTiles) {
    multiply_tiles(queue, kernel, p);
  } else if (kernel == Kernel::kFewColumns) {
    multiply_few_columns(queue, p);
  } else if (kernel == Kernel::kFewTerms) {
    multiply_few_terms(queue, p);
  } else if (kernel == Kernel::kCublas || !tensor::multiply(queue, kernel, p, receipt)) {
    kernel = multiply_in_cublas(queue, p);
  }
  return {kernel, receipt};
}

#define GM_INSTANTIATE(Problem) template Outcome run(Queue&, Kernel, const Problem&, Receipt);
GM_FOR_EACH_PROBLEM(GM_INSTANTIATE)

}  // namespace gm::gpu
