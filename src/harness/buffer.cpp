#include "harness/buffer.h"

#include <algorithm>
#include <cstdlib>

#include "core/failure.h"
#include "harness/device.h"

namespace gm::harness {

Buffer::Buffer(Memory memory, size_t bytes) : memory_(memory), bytes_(std::max(bytes, size_t{1})) {
  constexpr size_t kAlignment = 256;
  if (memory != Memory::kOrdinary) {
    data_ = device::allocate(memory, bytes_);
  } else if (posix_memalign(&data_, kAlignment, bytes_) != 0) {
    fail(GM_OUT_OF_MEMORY, "the host has no room for ", bytes, " bytes");
  }
}

Buffer::~Buffer() {
  if (memory_ == Memory::kOrdinary) {
    std::free(data_);
  } else {
    device::deallocate(memory_, data_);
  }
}

}  // namespace gm::harness
