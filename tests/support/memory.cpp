#include "support/memory.h"

#include <cstring>
#include <map>
#include <mutex>

#include "gpumat.h"
#include "harness/buffer.h"
#include "support/test.h"

namespace gm::test {
namespace {

std::shared_ptr<void> allocate_afresh(Memory kind, size_t bytes) {
  const auto buffer = std::make_shared<harness::Buffer>(kind, bytes);
  return {buffer, buffer->as<void>()};
}

}  // namespace

void require_gpu() {
  if (has_gpu()) return;
  if (switched_on("GPUMAT_REQUIRE_GPU")) FAIL("GPUMAT_REQUIRE_GPU=1, but there is no GPU");
  throw Skipped{"needs a GPU"};
}

void require_hopper() {
  require_gpu();
  if (contains(gm_describe(), "not Hopper")) throw Skipped{"needs a Hopper GPU"};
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

void copy(Memory memory, void* to, const void* from, size_t bytes) {
  // Only device memory gets a wait: in any other kind a result must be there when its call returns.
  if (memory == Memory::kDevice) {
    harness::device::queue_copy(to, from, bytes);
    harness::device::wait();
  } else {
    std::memcpy(to, from, bytes);
  }
}

}  // namespace gm::test
