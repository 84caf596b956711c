// From a kernel's name to its code.
#include "gpu/cublas.h"
#include "gpu/gpu.h"
#include "gpu/kernels/kernels.h"
#include "gpu/tensor/tensor.h"

namespace gm::gpu {

namespace {

template <class T>
Kernel multiply_without_scratch(Queue& queue, const Product<T>& p) {
  if (shape_of(p).suits_cublas && cublas_multiply(queue, p)) return Kernel::kCublas;
  Receipt none;
  if (queue.card().hopper && tensor::multiply(queue, Kernel::kFp64Tiles, p, none))
    return Kernel::kFp64Tiles;
  multiply_in_loops(queue, p);
  return Kernel::kAnyProduct;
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
    if constexpr (!kIsComplex<T>) multiply_tiles(queue, kernel, p);  // routing sends no others
  } else if (kernel == Kernel::kAnyProduct) {
    multiply_in_loops(queue, p);
  } else if (kernel == Kernel::kCublas || !tensor::multiply(queue, kernel, p, receipt)) {
    kernel = multiply_without_scratch(queue, p);
  }
  return {kernel, receipt};
}

#define GM_INSTANTIATE(Problem) template Outcome run(Queue&, Kernel, const Problem&, Receipt);
GM_FOR_EACH_PROBLEM(GM_INSTANTIATE)

}  // namespace gm::gpu
