// Arrays that are allocated once and serve every case, growing when a case needs more.
#pragma once
#include <map>
#include <optional>

#include "cli/case.h"
#include "harness/buffer.h"

namespace gm::cli {

class Workspace {
 public:
  // Room for array 0, 1 or 2 of a case. It replaces what was given for that array and memory.
  template <class T>
  T* array(Memory memory, size_t index, int64_t elements) {
    std::optional<harness::Buffer>& buffer = buffers_[{memory, index}];
    const size_t bytes = elements * sizeof(T);
    if (!buffer || buffer->bytes() < bytes) buffer.emplace(memory, bytes);
    return buffer->as<T>();
  }

  template <class T>
  std::array<T*, 3> arrays(Memory memory, const Case& c) {
    const auto [a, b, out] = c.storage();
    return {array<T>(memory, 0, a.elements),
            array<T>(memory, 1, c.is_rank_update() ? 1 : b.elements),
            array<T>(memory, 2, out.elements)};
  }

  void clear() { buffers_.clear(); }

 private:
  std::map<std::pair<Memory, size_t>, std::optional<harness::Buffer>> buffers_;
};

}  // namespace gm::cli
