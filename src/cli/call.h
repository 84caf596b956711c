// A case together with its arrays: the library's call, and the same problem for the harness.
#pragma once
#include "cli/case.h"
#include "core/failure.h"
#include "harness/routines.h"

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
  // The pointers are the lowest addresses of A, B and C. A rank update ignores B's.
  Call(const Case& c, const std::array<T*, 3>& arrays)
      : case_(c), storage_(c.storage()), arrays_(arrays) {
    if (c.is_rank_update()) arrays_[1] = arrays_[0];
  }

  View<T> view(size_t array) const { return storage_[array].view(arrays_[array]); }
  T* lowest(size_t array) const { return arrays_[array]; }
  size_t bytes(size_t array) const { return storage_[array].elements * sizeof(T); }
  Operands<T> operands() const {
    Operands<T> p{harness::rounded_to<T>(case_.alpha),
                  view(0).as_const(),
                  view(1).as_const(),
                  harness::rounded_to<T>(case_.beta),
                  view(2),
                  case_.batch};
    p.a.conjugated = case_.transa() == GM_CONJ_TRANS || case_.routine == Routine::kGedotc;
    p.b.conjugated = case_.transb() == GM_CONJ_TRANS;
    if (case_.is_rank_update()) {
      const auto triangle = case_.triangle == Triangle::kLower ? Region::lower : Region::upper;
      p.c.region = triangle(case_.routine == Routine::kHerk);
    }
    return p;
  }

  void run() const { require(status_of_call()); }

 private:
  gm_status status_of_call() const {
    const Case& c = case_;
    const gm_layout layout = c.layout == Layout::kRow ? GM_ROW_MAJOR : GM_COL_MAJOR;
    const gm_uplo uplo = c.triangle == Triangle::kLower ? GM_LOWER : GM_UPPER;
    const T alpha = harness::rounded_to<T>(c.alpha);
    const T beta = harness::rounded_to<T>(c.beta);
    const auto [a, b, out] = arrays_;
    const auto& [in_a, in_b, in_c] = storage_;
    switch (c.routine) {
      case Routine::kGemv:
        return harness::gemv(layout, c.transa(), c.m, c.n, alpha, a, in_a.ld, b, in_b.ld, beta, out,
                             in_c.ld);
      case Routine::kHad:
        return harness::had(layout, c.transa(), c.transb(), c.m, c.n, alpha, a, in_a.ld, b, in_b.ld,
                            beta, out, in_c.ld);
      case Routine::kGedot: return harness::gedot<T>(layout, c.m, c.n, a, in_a.ld, b, in_b.ld, out);
      case Routine::kGedotc:
        return harness::gedotc<T>(layout, c.m, c.n, a, in_a.ld, b, in_b.ld, out);
      case Routine::kSyrk:
        return harness::syrk(layout, uplo, c.transa(), c.n, c.k, alpha, a, in_a.ld, beta, out,
                             in_c.ld);
      case Routine::kHerk:
        return harness::herk<T>(layout, uplo, c.transa(), c.n, c.k, real_part(alpha), a, in_a.ld,
                                real_part(beta), out, in_c.ld);
      case Routine::kGemm: break;
    }
    if (c.batch == 1) {
      return harness::gemm(layout, c.transa(), c.transb(), c.m, c.n, c.k, alpha, a, in_a.ld, b,
                           in_b.ld, beta, out, in_c.ld);
    }
    return harness::gemm_batch(layout, c.transa(), c.transb(), c.m, c.n, c.k, alpha, a, in_a.ld,
                               in_a.stride, b, in_b.ld, in_b.stride, beta, out, in_c.ld,
                               in_c.stride, c.batch);
  }

  Case case_;
  std::array<Storage, 3> storage_;
  std::array<T*, 3> arrays_;
};

}  // namespace gm::cli
