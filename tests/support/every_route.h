// A short check of all that the library can do, for tests that put the process in some odd state.
#pragma once
#include "support/constant.h"

namespace gm::test {

// The size is one at which the tensor-core schemes accept the data.
inline void check_every_route(Memory memory) {
  constexpr int64_t kSize = 200;
  const bool gpu = has_gpu();
  for (const Steering& steering : every_steering()) {
    if (steering.needs_gpu && !gpu) continue;
    const Option option(steering.option, steering.value);
    check_product_of_ones<float>(memory, kSize);
    check_product_of_ones<double>(memory, kSize);
  }
}

inline void check_every_route() {
  for (const Memory memory : memory_kinds()) check_every_route(memory);
}

}  // namespace gm::test
