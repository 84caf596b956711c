// The random cases of `gpumat bench sweep` and `thin`: shapes that nobody has tuned to.
#pragma once
#include "cli/case.h"

namespace gm::cli {

// Case number `index` of a seed's endless series. Its memory and kernel are left to the caller.
using Draw = Case (*)(uint64_t seed, int64_t index, bool on_host);

// Of any routine, type and size.
Case sweep_case(uint64_t seed, int64_t index, bool on_host);
// Real, bound by memory, and far larger than a cache.
Case thin_case(uint64_t seed, int64_t index, bool on_host);

}  // namespace gm::cli
