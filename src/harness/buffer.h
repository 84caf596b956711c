// Memory of any kind, for test data.
#pragma once
#include <cstddef>

#include "core/shape.h"

namespace gm::harness {

// Whether the harness reads and writes such memory from the GPU. For the other kinds it starts no
// CUDA.
constexpr bool is_on_gpu(Memory memory) {
  return memory == Memory::kDevice || memory == Memory::kManaged;
}

// Uninitialised, and aligned to 256 bytes.
class Buffer {
 public:
  Buffer(Memory memory, size_t bytes);
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  template <class T>
  T* as() const {
    return static_cast<T*>(data_);
  }
  size_t bytes() const { return bytes_; }

 private:
  Memory memory_;
  size_t bytes_;
  void* data_ = nullptr;
};

}  // namespace gm::harness
