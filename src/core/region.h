// Which entries of a matrix belong to an operand: all of them, or those on one side of a diagonal.
#pragma once
#include <algorithm>

#include "core/portable.h"

namespace gm {

// The entries (i, j) with per_row * i + per_col * j + offset >= 0. In this form, a block or the
// transpose of a triangle is a region too.
struct Region {
  int32_t offset = 0;  // a square matrix has far fewer than 2^30 rows
  int8_t per_row = 0, per_col = 0;
  bool real_diagonal = false;  // of a Hermitian matrix: imaginary parts are ignored, and set to 0

  static constexpr Region lower(bool hermitian) { return {0, 1, -1, hermitian}; }
  static constexpr Region upper(bool hermitian) { return {0, -1, 1, hermitian}; }

  GM_HOST_DEVICE bool is_whole() const { return per_row == 0; }
  GM_HOST_DEVICE bool is_lower() const { return per_row > 0; }
  // How far inside (i, j) lies: 0 on a triangle's diagonal, and negative outside.
  GM_HOST_DEVICE int64_t depth(int64_t i, int64_t j) const {
    return per_row * i + per_col * j + offset;
  }
  GM_HOST_DEVICE bool contains(int64_t i, int64_t j) const { return depth(i, j) >= 0; }
  GM_HOST_DEVICE bool is_real_at(int64_t i, int64_t j) const {
    return real_diagonal && depth(i, j) == 0;
  }
  // Whether it has any entry of the block at (i, j).
  GM_HOST_DEVICE bool meets(int64_t i, int64_t j, int64_t height, int64_t width) const {
    return contains(per_row > 0 ? i + height - 1 : i, per_col > 0 ? j + width - 1 : j);
  }

  GM_HOST_DEVICE Region transposed() const { return {offset, per_col, per_row, real_diagonal}; }
  // As the block at (i, j) sees it. One that stays clear of the diagonal is whole.
  GM_HOST_DEVICE Region of_block(int64_t i, int64_t j, int64_t height, int64_t width) const {
    if (is_whole()) return *this;
    if (depth(per_row > 0 ? i : i + height - 1, per_col > 0 ? j : j + width - 1) > 0) return {};
    return {static_cast<int32_t>(depth(i, j)), per_row, per_col, real_diagonal};
  }
  // For the real matrix that has each complex row's real and imaginary parts as two rows.
  Region with_rows_doubled() const {
    return {2 * offset + (per_row < 0 ? 1 : 0), per_row, static_cast<int8_t>(2 * per_col), false};
  }

  struct Span {
    int64_t first, end;
  };
  // The rows that it has in column j of a matrix with so many rows.
  GM_HOST_DEVICE Span rows_in(int64_t j, int64_t rows) const {
    if (is_whole()) return {0, rows};
    if (is_lower()) return {std::clamp<int64_t>(-depth(0, j), 0, rows), rows};
    return {0, std::clamp<int64_t>(depth(0, j) + 1, 0, rows)};
  }
};

}  // namespace gm
