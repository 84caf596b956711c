// Finds the BLAS routine that a caller would have reached without the drop-in.
#pragma once
#include <atomic>
#include <cstdint>

namespace gm::dropin {

// One exported name. Two modules of a Python program may each bring a BLAS, even with integers of
// different widths, so the answer is kept for each calling library.
class OwnBlas {
 public:
  explicit constexpr OwnBlas(const char* symbol) : symbol_(symbol) {}

  // `caller` is a return address. Null if neither the process nor the system has the routine.
  void* routine_for(const void* caller) {
    const auto address = reinterpret_cast<uintptr_t>(caller);
    for (const Binding* known = bindings_; known != nullptr; known = known->next) {
      if (address >= known->begin && address < known->end) return known->routine;
    }
    return bind(address);
  }

 private:
  struct Binding {
    uintptr_t begin, end;  // the callers' code
    void* routine;
    const Binding* next;
  };

  void* bind(uintptr_t caller);

  const char* symbol_;
  std::atomic<const Binding*> bindings_{nullptr};
};

}  // namespace gm::dropin
