// The parts of DLPack's binary interface, major version 1, that are read here.
#pragma once
#include <cstdint>

namespace gm::python::dlpack {

constexpr int32_t kCpu = 1, kCuda = 2;
constexpr uint8_t kFloat = 2, kComplex = 5;
constexpr uint64_t kReadOnlyOrCopied = 0b11;

struct Tensor {
  char* data;
  int32_t device_type, device;
  int32_t axes;
  uint8_t code, bits;
  uint16_t lanes;
  const int64_t* shape;
  const int64_t* strides;  // in elements; null if dense
  uint64_t byte_offset;
};

struct VersionedTensor {
  uint32_t major, minor;
  void *manager, *deleter;
  uint64_t flags;
  Tensor tensor;
};

// What a class's __dlpack_c_exchange_api__ holds. Each function returns 0, or sets an exception.
struct Exchange {
  uint32_t major, minor;
  void *older, *allocate, *to_managed, *from_managed;
  int (*describe)(void* array, Tensor* tensor);  // may be null
  int (*current_stream)(int32_t device_type, int32_t device, void** stream);
};

}  // namespace gm::python::dlpack
