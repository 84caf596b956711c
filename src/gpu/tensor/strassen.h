// Ways to make X Y' from products of blocks. Residues are exact, so all give the same bits.
//
// Each matrix is cut into kCuts x kCuts blocks, numbered along its rows.
#pragma once
#include <array>

#include "core/portable.h"

namespace gm::gpu::tensor {

enum class Side : uint8_t { kX, kY };

// A factor of one product: a block, plus `sign` times another.
struct Factor {
  int first, sign, second;
};

// The products that make a block of the result. The fourth is subtracted, and the others added.
using Terms = std::array<int, 4>;
constexpr int kNoTerm = -1;

struct Direct {
  static constexpr int kCuts = 1;
  static constexpr int kProducts = 1;
  static GM_HOST_DEVICE constexpr Factor factor(Side /*side*/, int /*product*/) {
    return {0, 0, 0};
  }
  static GM_HOST_DEVICE constexpr Terms terms(int /*block*/) {
    return {0, kNoTerm, kNoTerm, kNoTerm};
  }
};

// Seven products of half the size in place of eight.
struct Strassen {
  static constexpr int kCuts = 2;
  static constexpr int kProducts = 7;

  static GM_HOST_DEVICE constexpr Factor factor(Side side, int product) {
    const bool x = side == Side::kX;
    switch (product) {
      case 0: return {0, 1, 3};
      case 1: return x ? Factor{2, 1, 3} : Factor{0, 0, 0};
      case 2: return x ? Factor{0, 0, 0} : Factor{2, -1, 3};
      case 3: return x ? Factor{3, 0, 3} : Factor{1, -1, 0};
      case 4: return x ? Factor{0, 1, 1} : Factor{3, 0, 3};
      case 5: return x ? Factor{2, -1, 0} : Factor{0, 1, 2};
      default: return x ? Factor{1, -1, 3} : Factor{1, 1, 3};
    }
  }

  static GM_HOST_DEVICE constexpr Terms terms(int block) {
    if (block == 0) return {0, 3, 6, 4};
    if (block == 3) return {0, 2, 5, 1};
    return block == 1 ? Terms{2, 4, kNoTerm, kNoTerm} : Terms{1, 3, kNoTerm, kNoTerm};
  }
};

}  // namespace gm::gpu::tensor
