// Sixteen bytes of a packed row, from sixteen words.
#pragma once
#include "gpu/launch.cuh"

namespace gm::gpu::tensor {

// The low bytes of four words, as one word.
__device__ inline uint32_t gather_bytes(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
  return __byte_perm(__byte_perm(a, b, 0x40), __byte_perm(c, d, 0x40), 0x5410);
}

// A piece whose byte i is the low byte of byte_at(i).
template <class ByteAt>
__device__ uint4 make_piece(ByteAt byte_at) {
  const auto word = [&](int i) {
    return gather_bytes(byte_at(i), byte_at(i + 1), byte_at(i + 2), byte_at(i + 3));
  };
  return {word(0), word(4), word(8), word(12)};
}

}  // namespace gm::gpu::tensor
