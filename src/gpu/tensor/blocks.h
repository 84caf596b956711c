// Cuts a product into blocks that fit the scratch. Each block is checked and computed on its own.
#pragma once
#include <algorithm>
#include <array>
#include <optional>

#include "core/portable.h"

namespace gm::gpu::tensor {

// The rows of X, the rows of Y, k, and the products of a batch.
struct Extents {
  int64_t x, y, depth;
  int64_t items = 1;
};

// Keeps every index within a block in an int.
constexpr int64_t kMostBlockRows = 1 << 20;
constexpr int64_t kBlockGrain = 256;

// As many products as fit, in equal shares of a batch.
template <class Fits>
Extents with_most_items(Extents block, int64_t batch, Fits fits) {
  const int64_t most = kMostBlockRows / round_up(std::max(block.x, block.y), kBlockGrain);
  for (int64_t shares = ceil_div(batch, most);; shares += 1 + shares / 8) {
    block.items = ceil_div(batch, shares);
    if (block.items == 1 || fits(block)) return block;
  }
}

// Equal blocks, as large and as near to cubes as `fits(Extents)` allows; none if even the smallest
// does not fit. A batch is cut before its products are.
template <class Fits>
std::optional<Extents> plan_blocks(const Extents& whole, int64_t most_depth, Fits fits) {
  const std::array sizes{whole.x, whole.y, whole.depth};
  // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it loses track of temporaries
  std::array counts{ceil_div(whole.x, kMostBlockRows), ceil_div(whole.y, kMostBlockRows),
                    ceil_div(whole.depth, most_depth)};
  for (;;) {
    std::array<int64_t, 3> block{};
    for (int axis = 0; axis < 3; ++axis) {
      block[axis] =
          std::min(sizes[axis], round_up(ceil_div(sizes[axis], counts[axis]), kBlockGrain));
    }
    if (Extents one{block[0], block[1], block[2]}; fits(one))
      return with_most_items(one, whole.items, fits);
    const auto longest = std::max_element(block.begin(), block.end()) - block.begin();
    if (block[longest] <= kBlockGrain) return std::nullopt;
    counts[longest] += 1 + counts[longest] / 8;
  }
}

// Hands out aligned arrays from one allocation. Without one, it only adds up their sizes.
class Arena {
 public:
  Arena() = default;
  explicit Arena(void* base) : base_(static_cast<char*>(base)) {}

  template <class T>
  T* take(int64_t count) {
    T* array = base_ == nullptr ? nullptr : reinterpret_cast<T*>(base_ + used_);
    used_ += round_up<int64_t>(count * sizeof(T), 1024);
    return array;
  }
  int64_t used() const { return used_; }

 private:
  char* base_ = nullptr;
  int64_t used_ = 0;
};

}  // namespace gm::gpu::tensor
