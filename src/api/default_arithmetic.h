#pragma once
#include <cfenv>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

namespace gm {

// Sets the caller's floating-point modes aside. Flushing to zero would lose subnormals, another
// rounding would change plans and bits, and a trap would stop the process.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
    if (!switches_) return;
    fegetmode(&callers_);
    fesetmode(FE_DFL_MODE);
  }
  ~DefaultArithmetic() {
    if (switches_) fesetmode(&callers_);
  }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;

 private:
#ifdef __SSE2__
  // Switching would add a tenth to the time of a tiny call.
  bool switches_ = (_mm_getcsr() & ~_MM_EXCEPT_MASK) != _MM_MASK_MASK;
#else
  bool switches_ = true;
#endif
  femode_t callers_{};
};

}  // namespace gm
