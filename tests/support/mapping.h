// Ordinary memory straight from mmap, for tests of page boundaries and huge extents.
#pragma once
#include <sys/mman.h>

#include "support/test.h"

namespace gm::test {

// Zeros. A page takes room only once it is written.
template <class T>
class Mapping {
 public:
  explicit Mapping(int64_t size)
      : bytes_(size * sizeof(T)),
        start_(mmap(nullptr, bytes_, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
    CHECK(start_ != MAP_FAILED, bytes_, " bytes");
  }
  ~Mapping() { munmap(start_, bytes_); }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  T* data() const { return static_cast<T*>(start_); }

 private:
  size_t bytes_;
  void* start_;
};

}  // namespace gm::test
