// What lets one header serve the host compiler and nvcc, so that tests need no GPU to cover it.
#pragma once
#include <cstdint>

#ifdef __CUDACC__
#define GM_HOST_DEVICE __host__ __device__
#else
#define GM_HOST_DEVICE
#endif

// Sets how far the next loop is unrolled in device code.
#ifdef __CUDA_ARCH__
#define GM_PRAGMA(words) _Pragma(#words)
#define GM_UNROLL(turns) GM_PRAGMA(unroll turns)
#else
#define GM_UNROLL(turns)
#endif

namespace gm {

template <class Int>
GM_HOST_DEVICE constexpr Int ceil_div(Int count, Int unit) {
  return (count + unit - 1) / unit;
}

template <class Int>
GM_HOST_DEVICE constexpr Int round_up(Int count, Int unit) {
  return ceil_div(count, unit) * unit;
}

}  // namespace gm
