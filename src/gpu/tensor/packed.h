// The one form in which the tensor cores read an operand, whatever the caller's layout.
#pragma once
#include "gpu/tensor/blocks.h"

namespace gm::gpu::tensor {

constexpr int kStripRows = 32;   // one lane of a warp packs each row of a strip
constexpr int kPieceBytes = 16;  // of one row, along k
constexpr int kStepPieces = 8;   // one step of the mainloop
constexpr int kStepBytes = kStepPieces * kPieceBytes;
constexpr int kPieceStride = 8 * kPieceBytes;  // from one piece of a row to its next in that step

// Planes of equal shape. A plane holds its steps one after another, and a step holds groups of
// eight rows, piece by piece. So any run of groups is one plain copy, and in shared memory it is
// wgmma's unswizzled layout, free of bank conflicts.
struct Packed {
  char* data;
  int rows;  // a multiple of kStripRows
  int steps;

  GM_HOST_DEVICE int64_t plane_bytes() const { return int64_t{steps} * rows * kStepBytes; }
  GM_HOST_DEVICE char* at(int plane, int row, int piece) const {
    const int64_t group = int64_t{piece / kStepPieces} * (rows / 8) + row / 8;
    return data + plane * plane_bytes() +
           ((group * kStepPieces + piece % kStepPieces) * 8 + row % 8) * kPieceBytes;
  }
};

inline Packed take_planes(Arena& arena, int planes, int64_t rows, int steps) {
  Packed packed{nullptr, round_up(static_cast<int>(rows), kStripRows), steps};
  packed.data = arena.take<char>(planes * packed.plane_bytes());
  return packed;
}

}  // namespace gm::gpu::tensor
