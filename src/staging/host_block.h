// A block of a host array as bytes, and copies between it and its packed form, which has the same
// elements in the same order with no gaps.
#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>

#include "core/view.h"

namespace gm::staging {

// Combines new entries with those that the caller's array has. An empty one overwrites them.
using Merge = std::function<void(std::byte* entries, const std::byte* fresh, int64_t bytes)>;

// How the crew writes to a pinned buffer. The GPU reads memory faster than a core's cache. But if
// the arrays themselves come from memory, its bandwidth is the limit, and the cache spares it two
// passes.
enum class Stores : uint8_t { kPastTheCache, kThroughTheCache };

// `groups` groups of `runs` runs. Runs that touch are joined, so that copies are as long as can be.
struct HostBlock {
  std::byte* data = nullptr;
  int64_t run_bytes = 0;
  int64_t runs = 1, run_pitch = 0;  // the pitch is negative in a vector that runs backwards
  int64_t groups = 1, group_pitch = 0;
  // In a block of a triangle the runs are columns. Its packed form has room for all their elements,
  // but only those in the region are copied.
  Region region = {};
  int64_t element_bytes = 1;

  int64_t bytes() const { return run_bytes * runs * groups; }
  HostBlock joined() const;
  // Whether the GPU copies it faster than the crew, if it is pinned.
  bool suits_the_bus() const;

  // These copy bytes [first, first + count) of the packed form, which lie at `packed`.
  void pack(std::byte* packed, int64_t first, int64_t count, Stores stores) const;
  void unpack(const std::byte* packed, int64_t first, int64_t count, const Merge& merge) const;
};

template <class T>
HostBlock host_block(const View<const T>& view, int64_t items) {
  constexpr int64_t kSize = sizeof(T);
  const View<const T> stored = view.stored();
  // Only blocks of C are ever unpacked.
  auto* data = reinterpret_cast<std::byte*>(const_cast<T*>(view.data));
  return HostBlock{data,          stored.rows * kSize,
                   stored.cols,   view.ld() * kSize,
                   items,         items > 1 ? view.batch_step * kSize : 0,
                   stored.region, kSize}
      .joined();
}

}  // namespace gm::staging
