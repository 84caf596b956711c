// Large products on Hopper's tensor cores.
#pragma once
#include "gpu/gpu.h"

namespace gm::gpu::tensor {

// Queues a product on one of the tensor-core kernels, and adds what its certificate decides to
// `receipt`. Returns false, having queued nothing, if there is too little scratch.
template <class T>
bool multiply(Queue& queue, Kernel kernel, const Product<T>& p, Receipt& receipt);

}  // namespace gm::gpu::tensor
