// One exported name in the Fortran or the CBLAS convention: it reads the arguments, offers the call
// to libgpumat, and otherwise passes them on exactly as they came.
#pragma once
#include <cstddef>
#include <type_traits>

#include "dropin/calls.h"
#include "dropin/offer.h"
#include "dropin/own_blas.h"
#include "dropin/process.h"

namespace gm::dropin {

// The reference CBLAS calls the Fortran name, and so comes back here with the same output.
inline thread_local const void* output_in_own_cblas = nullptr;

class Entry {
 public:
  // `routine` is libgpumat's name for it, such as "gm_dgemm".
  constexpr Entry(const char* symbol, const char* routine)
      : own_blas_(symbol),
        routine_(routine),
        flops_per_term_(routine[3] == 'c' || routine[3] == 'z' ? 8 : 2) {}

  // `forward` calls the routine that it is given. A BLAS may leave it by an exception or a longjmp,
  // as Octave's and R's error handlers do.
  template <class Call, class Forward>
  void handle(const void* caller, bool is_cblas, const Call& call, Forward forward) {
    void* own = own_blas_.routine_for(caller);
    const double flops = std::max(call.terms() * flops_per_term_, 0.0);
    if (own != nullptr && flops < unseen_flops.load(std::memory_order_relaxed)) return forward(own);
    if (own != nullptr && !is_cblas && call.c != nullptr && call.c == output_in_own_cblas) {
      output_in_own_cblas = nullptr;
      return forward(own);
    }
    const auto submit = [](const void* erased, void* function) {
      return static_cast<const Call*>(erased)->submit(function);
    };
    if (is_taken({routine_, flops, own != nullptr, submit, &call})) return;
    if (is_cblas) output_in_own_cblas = call.c;
    forward(own);
    output_in_own_cblas = nullptr;
  }

 private:
  OwnBlas own_blas_;
  const char* routine_;
  int flops_per_term_;
};

// CBLAS's value for a Fortran flag, in either case, or 0, which libgpumat refuses.
inline int transpose_of(const char* flag) {
  switch (*flag | ' ') {
    case 'n': return GM_NO_TRANS;
    case 't': return GM_TRANS;
    case 'c': return GM_CONJ_TRANS;
    default: return 0;
  }
}
inline int uplo_of(const char* flag) {
  switch (*flag | ' ') {
    case 'u': return GM_UPPER;
    case 'l': return GM_LOWER;
    default: return 0;
  }
}

template <class Scalar>
Scalar scalar_at(const void* address) {
  if constexpr (std::is_pointer_v<Scalar>) {
    return address;
  } else {
    return *static_cast<const Scalar*>(address);
  }
}

// Fortran adds the length of each flag after the arguments, and C callers often leave them out.
template <class... Arguments>
auto to_fortran(Arguments... arguments) {
  return [=](void* own) {
    reinterpret_cast<void (*)(Arguments..., size_t, size_t)>(own)(arguments..., 1, 1);
  };
}
template <class... Arguments>
auto to_cblas(Arguments... arguments) {
  return [=](void* own) { reinterpret_cast<void (*)(Arguments...)>(own)(arguments...); };
}

// A CBLAS size, as the whole register or stack slot that holds it. Some BLAS builds take 64-bit
// integers under the plain names, and they get back all the bits.
using Slot = int64_t;

}  // namespace gm::dropin
