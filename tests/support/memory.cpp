#include "support/memory.h"

#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "support/test.h"

#ifdef GM_TEST_CUDA
#include "support/cuda.h"
#endif

namespace gm::test {
namespace {

#ifdef GM_TEST_CUDA
bool is_hopper() {
  int major = 0;
  CHECK_CUDA(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
  return major == 9;
}

bool find_gpu() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

std::shared_ptr<void> allocate_with_cuda(Memory kind, size_t bytes) {
  void* block = nullptr;
  if (kind == Memory::kPinned) {
    CHECK_CUDA(cudaMallocHost(&block, bytes));
    return {block, cudaFreeHost};
  }
  CHECK_CUDA(kind == Memory::kManaged ? cudaMallocManaged(&block, bytes)
                                      : cudaMalloc(&block, bytes));
  return {block, cudaFree};
}

void copy_with_cuda(void* to, const void* from, size_t bytes) {
  CHECK_CUDA(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
  CHECK_CUDA(cudaStreamSynchronize(nullptr));
}
#else
bool is_hopper() { return false; }
bool find_gpu() { return false; }
std::shared_ptr<void> allocate_with_cuda(Memory /*kind*/, size_t /*bytes*/) { FAIL("no CUDA"); }
void copy_with_cuda(void* /*to*/, const void* /*from*/, size_t /*bytes*/) { FAIL("no CUDA"); }
#endif

std::shared_ptr<void> allocate_afresh(Memory kind, size_t bytes) {
  if (kind != Memory::kOrdinary) return allocate_with_cuda(kind, bytes);
  void* block = nullptr;
  CHECK(posix_memalign(&block, 256, bytes) == 0, bytes, " bytes");
  return {block, std::free};
}

}  // namespace

bool has_gpu() {
  static const bool found = find_gpu();
  return found;
}

void require_gpu() {
  if (has_gpu()) return;
  if (switched_on("GPUMAT_REQUIRE_GPU")) FAIL("GPUMAT_REQUIRE_GPU=1, but there is no GPU");
  throw Skipped{"needs a GPU"};
}

void require_hopper() {
  require_gpu();
  if (!is_hopper()) throw Skipped{"needs a Hopper GPU"};
}

std::vector<Memory> memory_kinds() {
  if (!has_gpu()) return {Memory::kOrdinary};
  return {Memory::kOrdinary, Memory::kPinned, Memory::kManaged, Memory::kDevice};
}

// CUDA takes longer to allocate than most cases take to run, so small blocks are used again.
std::shared_ptr<void> allocate(Memory kind, size_t bytes) {
  constexpr size_t kLargestKept = 16 << 20;
  if (bytes > kLargestKept) return allocate_afresh(kind, bytes);
  size_t size = 64 << 10;
  while (size < bytes) size *= 4;

  static std::mutex mutex;
  static auto& kept = *new std::map<std::pair<Memory, size_t>, std::vector<std::shared_ptr<void>>>;
  const std::lock_guard lock(mutex);
  auto& blocks = kept[{kind, size}];
  for (const auto& block : blocks) {
    if (block.use_count() == 1) return block;
  }
  return blocks.emplace_back(allocate_afresh(kind, size));
}

void copy(Memory other_side, void* to, const void* from, size_t bytes) {
  // Only device memory gets a wait: in any other kind a result must be there when its call returns.
  if (other_side == Memory::kDevice) {
    copy_with_cuda(to, from, bytes);
  } else {
    std::memcpy(to, from, bytes);
  }
}

}  // namespace gm::test
