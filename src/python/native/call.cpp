#include "python/native/call.h"

#include <cstring>
#include <type_traits>

namespace gm::python {
namespace {

using Addresses = ForEachOperand<char*>;

struct Work {
  Operation operation;
  const Plan& plan;
  const Array& c;
  Scalar alpha, beta;
};

// Whether it is a @ a.T in host memory, with enough terms that half of them outweigh a copy of C.
bool is_worth_syrk(const Work& work, const Addresses& at) {
  constexpr int64_t kLeastSide = 8, kLeastTerms = 32;
  const Plan& p = work.plan;
  return at[kA] == at[kB] && p.m == p.n && p.ld[kA] == p.ld[kB] &&
         p.transposes[kA] + p.transposes[kB] == GM_NO_TRANS + GM_TRANS && p.n >= kLeastSide &&
         p.k >= kLeastTerms && work.beta.is_zero() && work.c.stream == kOnHost;
}

// Copies the triangle that syrk wrote to the other, in squares that stay in the cache.
template <size_t kBytes>
void mirror(char* c, int64_t n, int64_t ld) {
  constexpr int64_t kSide = 16;
  for (int64_t first_j = 0; first_j < n; first_j += kSide) {
    for (int64_t i = 0; i < std::min(first_j + kSide, n); ++i) {
      for (int64_t j = std::max(first_j, i + 1); j < std::min(first_j + kSide, n); ++j) {
        std::memcpy(c + (i * ld + j) * kBytes, c + (j * ld + i) * kBytes, kBytes);
      }
    }
  }
}

// Element is void for a complex type, whose scalars go by address.
template <class Real, class Element, class Gemm, class Batch, class Had, class Syrk>
gm_status call_once(const Work& work, const Addresses& at, Gemm gemm, Batch batch, Had had,
                    Syrk syrk) {
  const std::array scalars{
      static_cast<Real>(work.alpha.real), static_cast<Real>(work.alpha.imaginary),
      static_cast<Real>(work.beta.real), static_cast<Real>(work.beta.imaginary)};
  const auto scalar = [&](int i) {
    if constexpr (std::is_void_v<Element>) {
      return &scalars[i];
    } else {
      return scalars[i];
    }
  };
  const auto alpha = scalar(0);
  const auto beta = scalar(2);
  auto* a = reinterpret_cast<Element*>(at[kA]);
  auto* b = reinterpret_cast<Element*>(at[kB]);
  auto* c = reinterpret_cast<Element*>(at[kC]);
  const Plan& p = work.plan;
  const gm_transpose transa = p.transposes[kA];
  const gm_transpose transb = p.transposes[kB];
  const auto [lda, ldb, ldc] = p.ld;
  if (work.operation == Operation::kElementwise) {
    return had(p.layout, transa, transb, p.m, p.n, alpha, a, lda, b, ldb, beta, c, ldc);
  }
  if (p.batch.size > 1) {
    const auto [stride_a, stride_b, stride_c] = p.batch.steps;
    return batch(p.layout, transa, transb, p.m, p.n, p.k, alpha, a, lda, stride_a, b, ldb, stride_b,
                 beta, c, ldc, stride_c, p.batch.size);
  }
  const auto whole = [&] {
    return gemm(p.layout, transa, transb, p.m, p.n, p.k, alpha, a, p.ld[kA], b, p.ld[kB], beta, c,
                p.ld[kC]);
  };
  if (!is_worth_syrk(work, at)) return whole();
  // The GPU computes the second triangle sooner than the host could copy it.
  const int callers_setting = gm_decline_host_work(1);
  gm_status status = whole();
  gm_decline_host_work(callers_setting);
  if (status != GM_DECLINED) return status;
  const gm_uplo half = p.layout == GM_ROW_MAJOR ? GM_LOWER : GM_UPPER;
  status = syrk(p.layout, half, transa, p.n, p.k, alpha, a, lda, beta, c, ldc);
  if (status == GM_SUCCESS)
    mirror<sizeof(Real) * (std::is_void_v<Element> ? 2 : 1)>(at[kC], p.n, ldc);
  return status;
}

gm_status call_once(const Work& work, const Addresses& at) {
  switch (work.c.type) {
    case Type::kFloat:
      return call_once<float, float>(work, at, gm_sgemm, gm_sgemm_batch_strided, gm_shad_broadcast,
                                     gm_ssyrk);
    case Type::kDouble:
      return call_once<double, double>(work, at, gm_dgemm, gm_dgemm_batch_strided,
                                       gm_dhad_broadcast, gm_dsyrk);
    case Type::kComplexFloat:
      return call_once<float, void>(work, at, gm_cgemm, gm_cgemm_batch_strided, gm_chad_broadcast,
                                    gm_csyrk);
    default:
      return call_once<double, void>(work, at, gm_zgemm, gm_zgemm_batch_strided, gm_zhad_broadcast,
                                     gm_zsyrk);
  }
}

gm_status call_along_loops(const Work& work, Addresses at, int depth = 0) {
  if (depth == work.plan.loops.size()) return call_once(work, at);
  const Axis& loop = work.plan.loops[depth];
  gm_status status = GM_SUCCESS;
  for (int64_t i = 0; i < loop.size && status == GM_SUCCESS; ++i) {
    status = call_along_loops(work, at, depth + 1);
    for (const Operand x : kOperands) at[x] += loop.steps[x] * work.c.element_bytes;
  }
  return status;
}

}  // namespace

gm_status run(Operation operation, const Plan& plan, const Arrays& arrays, Scalar alpha,
              Scalar beta) {
  Stream chosen = kOnHost;
  bool must_wait = false;
  for (const Array* array : arrays) {
    if (chosen == kOnHost) chosen = array->stream;
    if (array->stream == kOnHost || array->stream == chosen) continue;
    must_wait = true;
    const OnStream other(array->stream);
    if (const gm_status status = gm_synchronize()) return status;
  }
  const OnStream on(chosen);
  const gm_status status =
      call_along_loops({operation, plan, *arrays[kC], alpha, beta},
                       {arrays[kA]->address, arrays[kB]->address, arrays[kC]->address});
  must_wait |= chosen == kUnknownStream;
  return status == GM_SUCCESS && must_wait ? gm_synchronize() : status;
}

bool check(gm_status status) {
  if (status == GM_SUCCESS) return true;
  PyObject* exception = status == GM_INVALID_ARGUMENT ? PyExc_ValueError
                        : status == GM_OUT_OF_MEMORY  ? PyExc_MemoryError
                                                      : library_error;
  return fail(exception, "%s", gm_last_error());
}

}  // namespace gm::python
