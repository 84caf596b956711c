// The mock driver's GPUs own low addresses, where nothing is mapped.
#pragma once
#include <cstdint>

namespace gm::test {

constexpr uintptr_t kMockGpuBytes = 4096;
// Asked about this one's memory, the driver says that it has shut down.
constexpr int kMockGpuAfterShutdown = 2;

inline float* memory_of_mock_gpu(int gpu) {
  return reinterpret_cast<float*>((gpu + 1) * kMockGpuBytes);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace gm::test
