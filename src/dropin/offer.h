// Offers a call to libgpumat, whose routing decides whether the GPU takes it.
#pragma once
#include "gpumat.h"

namespace gm::dropin {

// A call without its argument types.
struct Offer {
  const char* routine;  // libgpumat's name for it, such as "gm_dgemm"
  double flops;
  bool has_own_blas;
  gm_status (*submit)(const void* call, void* function);
  const void* call;
};

// True if C now holds the result, and false if C is untouched and the program's BLAS must compute
// it. BLAS cannot report an error, so where neither holds this ends the process with a message.
bool is_taken(const Offer& offer);

}  // namespace gm::dropin
