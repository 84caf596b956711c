// Chooses where a problem runs, and with which kernel. The choice depends on nothing but these
// arguments, so the same call always gives the same bits.
#pragma once
#include "core/options.h"
#include "core/shape.h"

namespace gm {

struct Route {
  Kernel kernel;
  const char* reason;
};

Route choose_route(const Shape& shape, const Residence& residence, const Options& options,
                   const Machine& machine);

// The host's kernel for a problem, which also takes over when the GPU cannot run it.
Route host_route(const Shape& shape, const Options& options, const char* reason);

// Whether a call of OpenBLAS would cost more than a single product of these sizes.
constexpr bool is_tiny(bool is_complex, int64_t m, int64_t n, int64_t k) {
  return !is_complex && m <= 64 && n <= 64 && k <= 8 && m * n * k <= 64;
}

// Whether the options forbid the host to take over.
bool insists_on_gpu(const Options& options);

}  // namespace gm
