// Hopper's warpgroup matrix instructions. Each adds 64 rows of X times a tile of Y, over 32 bytes
// of k, to accumulators in registers.
#pragma once
#include "gpu/tensor/packed.h"
#include "gpu/tensor/warp.cuh"

namespace gm::gpu::tensor::wgmma {

constexpr int kRows = 64;
constexpr int kSlices = kStepBytes / 32;  // instructions in one step

// Describes one step of packed rows in shared memory.
class Descriptor {
 public:
  __device__ explicit Descriptor(const void* rows)
      : address_(shared_address(rows) % (1 << 18) / 16) {}

  __device__ uint64_t slice(int index) const {
    constexpr uint32_t kAlongK = kPieceStride / 16;  // every field counts 16 bytes
    constexpr uint64_t kAlongRows = 8 * kStepBytes / 16;
    return kAlongRows << 32 | (address_ + (kAlongK << 16) + index * 2 * kAlongK);
  }

 private:
  uint32_t address_;
};

__device__ inline void begin() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
template <int kStillRunning>
__device__ void wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kStillRunning) : "memory");
}

// Keeps the compiler from reading an accumulator before the wait.
__device__ inline float settled(float& value) {
  asm volatile("" : "+f"(value)::"memory");
  return value;
}
__device__ inline uint32_t settled(uint32_t& value) {
  asm volatile("" : "+r"(value)::"memory");
  return value;
}

// Inline PTX needs each accumulator spelled out, once as an operand and once as a number.
#define GM_4(kind, i) kind(d[i]), kind(d[(i) + 1]), kind(d[(i) + 2]), kind(d[(i) + 3])
#define GM_16(kind, i) GM_4(kind, i), GM_4(kind, (i) + 4), GM_4(kind, (i) + 8), GM_4(kind, (i) + 12)
#define GM_64(kind, i) \
  GM_16(kind, i), GM_16(kind, (i) + 16), GM_16(kind, (i) + 32), GM_16(kind, (i) + 48)
#define GM_TENS(t) \
  "%" #t "0,%" #t "1,%" #t "2,%" #t "3,%" #t "4,%" #t "5,%" #t "6,%" #t "7,%" #t "8,%" #t "9"
#define GM_UP_TO_59 \
  GM_TENS() "," GM_TENS(1) "," GM_TENS(2) "," GM_TENS(3) "," GM_TENS(4) "," GM_TENS(5)
#define GM_UP_TO_79 GM_UP_TO_59 "," GM_TENS(6) "," GM_TENS(7)
#define GM_UP_TO_119 GM_UP_TO_79 "," GM_TENS(8) "," GM_TENS(9) "," GM_TENS(10) "," GM_TENS(11)
#define GM_DEFINE_MULTIPLY(Type, count, instruction, numbers, descriptors, flag, options, ...)   \
  __device__ inline void multiply(Type(&d)[count], uint64_t x, uint64_t y, bool accumulate) {    \
    asm volatile("{.reg .pred p; setp.ne.b32 p, " flag                                           \
                 ", 0; wgmma.mma_async.sync.aligned." instruction " {" numbers "}, " descriptors \
                 ", p" options ";}"                                                              \
                 : __VA_ARGS__                                                                   \
                 : "l"(x), "l"(y), "r"(static_cast<int>(accumulate)));                           \
  }

GM_DEFINE_MULTIPLY(float, 64, "m64n128k16.f32.f16.f16", GM_UP_TO_59 ",%60,%61,%62,%63", "%64, %65",
                   "%66", ", 1, 1, 0, 0", GM_64("+f", 0))
GM_DEFINE_MULTIPLY(float, 80, "m64n160k16.f32.f16.f16", GM_UP_TO_79, "%80, %81", "%82",
                   ", 1, 1, 0, 0", GM_64("+f", 0), GM_16("+f", 64))
GM_DEFINE_MULTIPLY(float, 96, "m64n192k16.f32.f16.f16",
                   GM_UP_TO_79 "," GM_TENS(8) ",%90,%91,%92,%93,%94,%95", "%96, %97", "%98",
                   ", 1, 1, 0, 0", GM_64("+f", 0), GM_16("+f", 64), GM_16("+f", 80))
GM_DEFINE_MULTIPLY(uint32_t, 64, "m64n128k32.s32.u8.u8", GM_UP_TO_59 ",%60,%61,%62,%63", "%64, %65",
                   "%66", "", GM_64("+r", 0))
GM_DEFINE_MULTIPLY(uint32_t, 128, "m64n256k32.s32.u8.u8",
                   GM_UP_TO_119 ",%120,%121,%122,%123,%124,%125,%126,%127", "%128, %129", "%130",
                   "", GM_64("+r", 0), GM_64("+r", 64))

}  // namespace gm::gpu::tensor::wgmma
