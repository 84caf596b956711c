// Other libraries, called directly and with their default settings, as their own users would.
// A missing library throws Failure.
#pragma once
#include "core/problem.h"

namespace gm::harness {

// The peers' Hadamard and dot products are for vectors, so they take only what is one in memory.
template <class T>
bool is_plain_vector_work(const Operands<T>& p) {
  const auto dense = [&](const auto& view) {
    return view.size() == 1 ||
           (view.column_major() == p.a.column_major() && view.ld() == view.stored().rows);
  };
  return p.alpha == T(1) && p.beta == T(0) && dense(p.a) && dense(p.b) && dense(p.c);
}

// Queued on the legacy default stream, on arrays that the GPU can reach. For one thread at a time.
template <class T>
struct Cublas {
  static void run(const Product<T>& p);
  static void run(const Hadamard<T>& p);  // needs is_plain_vector_work, and no conjugate
  static void run(const Dot<T>& p);       // needs is_plain_vector_work
  // gemm in cublasXt, which tiles arrays in host memory, and waits. It needs a valid ld for each
  // array.
  static void run_xt(const Product<T>& p);
};

// Sizes and steps must fit in 32 bits.
template <class T>
struct OpenBlas {
  static void run(const Product<T>& p);
  static void run(const Dot<T>& p);  // needs is_plain_vector_work
};

}  // namespace gm::harness
