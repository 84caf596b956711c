// Lets clang 14 parse current CUDA. Its own CUDA header includes this file, which the toolkit no
// longer has, so this is also the place to declare the intrinsics that clang lacks.
#pragma once

template <class T>
__device__ T __ldca(const T* from);
template <class T>
__device__ T __ldcg(const T* from);
template <class T>
__device__ T __ldcs(const T* from);
template <class T>
__device__ void __stcg(T* to, T value);
template <class T>
__device__ void __stcs(T* to, T value);
template <class T>
__device__ T __reduce_add_sync(unsigned mask, T value);
template <class T>
__device__ T __reduce_min_sync(unsigned mask, T value);
template <class T>
__device__ T __reduce_max_sync(unsigned mask, T value);
