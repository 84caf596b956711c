// One call of any routine, written down as data, and its comparison with OpenBLAS.
#pragma once
#include <string>

#include "core/shape.h"
#include "gpumat.h"
#include "harness/type.h"

namespace gm::test {

using harness::kTypeOf;
using harness::Type;

// In the real types gedotc is gedot, and herk is syrk.
enum class Routine { kGemm, kBatch, kGemv, kHad, kGedot, kGedotc, kSyrk, kHerk };

constexpr bool is_dot(Routine routine) {
  return routine == Routine::kGedot || routine == Routine::kGedotc;
}
constexpr bool is_rank_update(Routine routine) { return routine >= Routine::kSyrk; }

// What a few rows of op(A) have that makes a tensor-core scheme refuse them.
enum class Flaw { kNone, kNan, kInfinity, kOneTerm };

// How an array is laid out, beyond the least that its sizes need.
struct Storage {
  Memory memory = Memory::kOrdinary;
  int64_t offset = 0;     // elements past a multiple of 256 bytes
  int64_t padding = 0;    // what the leading dimension has to spare
  int64_t gap = 0;        // elements between the matrices of a batch
  bool shared = false;    // a batch's stride is 0; in had, the ld is, for had_broadcast
  int64_t increment = 1;  // for gemv's vectors
};

// In gemm and gemv op(A) is m x k, and gemv has n = 1. In had and gedot it is m x n.
// syrk and herk have m = n, and take any transa but GM_NO_TRANS as the one that they allow.
struct Case {
  Routine routine = Routine::kGemm;
  Type type = Type::kFloat;
  int64_t m = 1, n = 1, k = 1, batch = 1;
  gm_layout layout = GM_COL_MAJOR;
  gm_transpose transa = GM_NO_TRANS, transb = GM_NO_TRANS;
  Complex<double> alpha = 1, beta = 0;  // a real scalar drops the imaginary part
  Storage a{}, b{}, c{};
  uint64_t seed = 1;  // of the data, which is normally distributed
  gm_uplo uplo = GM_LOWER;
  bool b_is_a = false;  // for a gemm with m = n, and exactly one of A and B transposed
  Flaw flaw = Flaw::kNone;

  Case& in(Memory memory) {
    a.memory = b.memory = c.memory = memory;
    return *this;
  }
};

// Every argument, as the caller passes it.
std::string describe(const Case& written);

// Makes the call with poison in all that it must not read. Fails unless every entry agrees with
// OpenBLAS's, and all other memory has kept its bits.
void check_against_openblas(const Case& call);

}  // namespace gm::test
