// Sixteen bytes of a packed row, from sixteen words.
#pragma once
#include "gpu/launch.cuh"

namespace gm::gpu::tensor {

// A word whose byte i is the low byte of byte_at(first + i).
template <class ByteAt>
__device__ uint32_t make_word(ByteAt byte_at, int first) {
  return __byte_perm(__byte_perm(byte_at(first), byte_at(first + 1), 0x40),
                     __byte_perm(byte_at(first + 2), byte_at(first + 3), 0x40), 0x5410);
}

template <class ByteAt>
__device__ uint4 make_piece(ByteAt byte_at) {
  return {make_word(byte_at, 0), make_word(byte_at, 4), make_word(byte_at, 8),
          make_word(byte_at, 12)};
}

}  // namespace gm::gpu::tensor
