// The kernels for work that is bound by memory. They run on every GPU.
#pragma once
#include "gpu/gpu.h"

namespace gm::gpu {

template <class T>
void scale(Queue& queue, const Scale<T>& p);
template <class T>
void hadamard(Queue& queue, const Hadamard<T>& p);
template <class T>
void dot(Queue& queue, const Dot<T>& p);
// The kernel is kFmaTiles or kMmaTiles.
template <class T>
void multiply_tiles(Queue& queue, Kernel kernel, const Product<T>& p);
template <class T>
void multiply_few_columns(Queue& queue, const Product<T>& p);
template <class T>
void multiply_few_terms(Queue& queue, const Product<T>& p);

}  // namespace gm::gpu
