#include "core/tensor_cost.h"

namespace gm {

std::optional<Kernel> scheme_that_beats_cublas(const Shape& /*shape*/, const Card& /*card*/) {
  return std::nullopt;
}

}  // namespace gm
