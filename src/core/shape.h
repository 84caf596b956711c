// What routing knows about a call: its sizes, where its arrays lie, and the machine.
#pragma once
#include <array>
#include <cstdint>

#include "core/blas_form.h"

namespace gm {

constexpr int kSectorBytes = 32;  // the least that a GPU's memory moves

enum class Operation : uint8_t { kProduct, kHadamard, kDot, kScale };

// A problem without its element type and pointers. For a dot, m and n are those of A.
struct Shape {
  Operation operation;
  int element_bytes;
  int64_t m, n, k, batch;
  bool a_column_major, b_column_major, reads_output;
  bool is_complex = false;
  bool is_triangle = false;  // C is one, or a block of one
  bool suits_cublas = true;  // see is_standard_gemm() and is_far_flung_vector()
  bool suits_gemv = true;    // if it has a vector: cuBLAS's gemm is many times slower on those
  bool is_ragged = false;    // the stored rows or columns of the larger input start within sectors

  bool in_double() const { return element_bytes == (is_complex ? 2 : 1) * int{sizeof(double)}; }
  // In each entry of C.
  int64_t terms() const { return operation == Operation::kDot ? m * n : k; }

  // Of a product's operands, each once.
  double bytes() const {
    return (static_cast<double>((m + n) * batch) * static_cast<double>(k) + outputs()) *
           element_bytes;
  }
  double outputs() const {
    return operation == Operation::kDot ? 1 : static_cast<double>(m * n * batch);
  }
  double flops() const {
    return (is_complex ? 8 : 2) * (is_triangle ? 0.5 : 1) * outputs() *
           static_cast<double>(terms());
  }
};

template <class T>
Shape shape_of(Operation operation, const Operands<T>& p, int64_t m, int64_t n, int64_t k) {
  return {operation,
          sizeof(T),
          m,
          n,
          k,
          p.batch,
          p.a.column_major(),
          p.b.column_major(),
          p.reads_output(),
          kIsComplex<T>,
          !p.c.region.is_whole()};
}
template <class T>
Shape shape_of(const Product<T>& p) {
  Shape shape = shape_of(Operation::kProduct, p, p.m(), p.n(), p.k());
  if constexpr (kIsComplex<T>) {
    shape.suits_gemv = as_standard_gemv(p).has_value();
    shape.suits_cublas = shape.is_triangle || shape.suits_gemv || is_standard_gemm(p) ||
                         is_standard_gemm(p.transposed());
  }
  shape.is_ragged = (p.m() >= p.n() ? p.a : p.b).ld() * sizeof(T) % kSectorBytes != 0;
  if (has_far_flung_vector(p)) shape.suits_cublas = false;
  return shape;
}
template <class T>
Shape shape_of(const Hadamard<T>& p) {
  return shape_of(Operation::kHadamard, p, p.m(), p.n(), 1);
}
template <class T>
Shape shape_of(const Dot<T>& p) {
  return shape_of(Operation::kDot, p, p.a.rows, p.a.cols, 1);
}
template <class T>
Shape shape_of(const Scale<T>& p) {
  return shape_of(Operation::kScale, p, p.m(), p.n(), 0);
}

// kUntouched is an input that the problem does not read.
enum class Memory : uint8_t { kUntouched, kOrdinary, kPinned, kManaged, kDevice };
inline constexpr std::array kMemoryNames{"untouched", "ordinary", "pinned", "managed", "device"};

struct Residence {
  Memory a, b, c;
  int device = -1;  // the GPU that holds the device arrays, if there are any

  bool any(Memory kind) const { return a == kind || b == kind || c == kind; }
  bool all(Memory kind) const {
    const auto is = [kind](Memory one) { return one == kind || one == Memory::kUntouched; };
    return is(a) && is(b) && is(c);
  }
};

// The defaults are an H100's, which is what routing assumes until it has looked at the GPU.
struct Card {
  bool hopper = true;  // runs the sm_90a kernels
  int multiprocessors = 132;
  int64_t memory_bytes = int64_t{80} << 30;
};

struct Machine {
  int host_threads = 1;
  Card card;
};

}  // namespace gm
