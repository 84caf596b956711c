// A case together with its arrays: the library's call, and the same problem for the harness.
#pragma once
#include <type_traits>

#include "cli/case.h"
#include "core/failure.h"
#include "gpumat.h"

namespace gm::cli {

inline void require(gm_status status) {
  if (status != GM_SUCCESS) fail(status, gm_last_error());
}

// A bad GPUMAT_* variable fails every call, even this empty one, so it is reported once, up front.
inline void require_valid_variables() {
  require(gm_sgemv(GM_COL_MAJOR, GM_NO_TRANS, 0, 0, 0, nullptr, 1, nullptr, 1, 0, nullptr, 1));
}

template <class T>
class Call {
 public:
  // The pointers are the lowest addresses of A, B and C.
  Call(const Case& c, const std::array<T*, 3>& arrays)
      : case_(c), storage_(c.storage()), arrays_(arrays) {}

  View<T> view(size_t array) const { return storage_[array].view(arrays_[array]); }
  T* lowest(size_t array) const { return arrays_[array]; }
  size_t bytes(size_t array) const { return storage_[array].elements * sizeof(T); }
  Operands<T> operands() const {
    return {static_cast<T>(case_.alpha),
            view(0).as_const(),
            view(1).as_const(),
            static_cast<T>(case_.beta),
            view(2),
            case_.batch};
  }

  void run() const { require(status_of_call()); }

 private:
  template <class Single, class Double>
  static auto typed(Single* for_float, Double* for_double) {
    if constexpr (std::is_same_v<T, float>) {
      return for_float;
    } else {
      return for_double;
    }
  }

  gm_status status_of_call() const {
    const Case& c = case_;
    const gm_layout layout = c.layout == Layout::kRow ? GM_ROW_MAJOR : GM_COL_MAJOR;
    const gm_transpose transa = c.a_transposed() ? GM_TRANS : GM_NO_TRANS;
    const gm_transpose transb = c.b_transposed() ? GM_TRANS : GM_NO_TRANS;
    const auto alpha = static_cast<T>(c.alpha);
    const auto beta = static_cast<T>(c.beta);
    const auto [a, b, out] = arrays_;
    const auto& [in_a, in_b, in_c] = storage_;
    switch (c.routine) {
      case Routine::kGemv:
        return typed(gm_sgemv, gm_dgemv)(layout, transa, c.m, c.n, alpha, a, in_a.ld, b, in_b.ld,
                                         beta, out, in_c.ld);
      case Routine::kHad:
        return typed(gm_shad, gm_dhad)(layout, transa, transb, c.m, c.n, alpha, a, in_a.ld, b,
                                       in_b.ld, beta, out, in_c.ld);
      case Routine::kGedot:
        return typed(gm_sgedot, gm_dgedot)(layout, c.m, c.n, a, in_a.ld, b, in_b.ld, out);
      case Routine::kGemm: break;
    }
    if (c.batch == 1) {
      return typed(gm_sgemm, gm_dgemm)(layout, transa, transb, c.m, c.n, c.k, alpha, a, in_a.ld, b,
                                       in_b.ld, beta, out, in_c.ld);
    }
    return typed(gm_sgemm_batch_strided, gm_dgemm_batch_strided)(
        layout, transa, transb, c.m, c.n, c.k, alpha, a, in_a.ld, in_a.stride, b, in_b.ld,
        in_b.stride, beta, out, in_c.ld, in_c.stride, c.batch);
  }

  Case case_;
  std::array<Storage, 3> storage_;
  std::array<T*, 3> arrays_;
};

}  // namespace gm::cli
