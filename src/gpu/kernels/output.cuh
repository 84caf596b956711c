// A block's tile of a product's C, from its workers' sums to global memory.
#pragma once
#include "gpu/kernels/tile.cuh"

namespace gm::gpu {

template <class T>
class Output {
 public:
  // The tile goes `offset` past its place in C.
  __device__ Output(const Product<T>& p, const OutputTiling<T>& t, const Place& place,
                    int64_t offset)
      : p_(p), t_(t), extent_(place.extent()), c_(place.origin_in(p.c) + offset) {}

  // The first copy of the tile.
  __device__ Shared<T> sums() const { return tile_in(Shared<T>::start() + t_.sums_at, c_); }

  __device__ void start_loading_old() const {
    if (p_.reads_output() && p_.c.region.is_whole())
      start_loading(t_.c, sums() + -t_.c.elements(), c_, extent_);
  }

  // For the whole block, once it has written the copies.
  __device__ void finish() const {
    __syncthreads();
    if (t_.copies > 1) add_copies();
    if (p_.c.region.is_whole()) return store(p_, t_.c, sums(), c_, extent_);
    store_triangle();
  }

 private:
  // It adds the padding too, which nothing reads.
  __device__ void add_copies() const {
#pragma unroll 1
    for (int index = thread_index(); index < t_.c.elements(); index += thread_count()) {
      const Shared<T> first = Shared<T>::start() + t_.sums_at + index;
      T sum = *first;
#pragma unroll 1
      for (int copy = 1; copy < t_.copies; ++copy) sum += *(first + copy * t_.c.elements());
      *first = sum;
    }
    __syncthreads();
  }

  __device__ void store_triangle() const {
    const Place again(t_.grid,
                      opaque(blockIdx.x));  // keeping it would take registers from the sums
    for_each_entry(p_.c.region, again, [&](int i, int j, bool is_real) {
      T& entry = c_[i * p_.c.row_step + j * p_.c.col_step];
      p_.update(entry, *(sums() + (i * t_.c.row_pitch() + j * t_.c.col_pitch())));
      if (kIsComplex<T> && is_real) entry = T(real_part(entry));
    });
  }

  const Product<T>& p_;
  const OutputTiling<T>& t_;
  Extent extent_;
  T* c_;
};

}  // namespace gm::gpu
