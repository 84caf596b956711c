#include "gpu/tensor/tensor.h"

namespace gm::gpu {

gm_certificate read_certificate(const Queue& /*queue*/, const Receipt& /*receipt*/) { return {}; }

namespace tensor {

template <class T>
bool multiply(Queue& /*queue*/, Kernel /*kernel*/, const Product<T>& /*p*/, Receipt& /*receipt*/) {
  return false;
}

#define GM_INSTANTIATE(T) template bool multiply(Queue&, Kernel, const Product<T>&, Receipt&);
GM_FOR_EACH_TYPE(GM_INSTANTIATE)

}  // namespace tensor
}  // namespace gm::gpu
