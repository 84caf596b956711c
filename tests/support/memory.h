// The GPU as the tests see it, through their own CUDA runtime and not through the library.
#pragma once
#include <cstddef>
#include <memory>
#include <vector>

#include "core/shape.h"
#include "harness/device.h"

namespace gm::test {

// The first call starts CUDA.
using harness::device::has_gpu;
// These skip the test, or fail it if GPUMAT_REQUIRE_GPU=1 and there is no GPU.
void require_gpu();
void require_hopper();

// Ordinary memory, and the other three kinds if there is a GPU.
std::vector<Memory> memory_kinds();
// Device memory, or ordinary memory if there is no GPU.
inline Memory nearest_memory() { return memory_kinds().back(); }
inline const char* name_of(Memory kind) { return kMemoryNames[static_cast<int>(kind)]; }

// Aligned to 256 bytes.
std::shared_ptr<void> allocate(Memory kind, size_t bytes);
// `memory` is the kind of the side that is not ordinary, if any. For device memory this waits for
// the default stream, then for the copy.
void copy(Memory memory, void* to, const void* from, size_t bytes);

}  // namespace gm::test
