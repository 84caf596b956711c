#include "python/native/call.h"

#include <new>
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

// Copies the triangle that syrk wrote to the other, in squares that stay in the cache.
template <class Entry>
void mirror(Entry* c, int64_t n, int64_t ld) {
  constexpr int64_t kSide = 16;
  for (int64_t first_j = 0; first_j < n; first_j += kSide) {
    for (int64_t i = 0; i < std::min(first_j + kSide, n); ++i) {
      for (int64_t j = std::max(first_j, i + 1); j < std::min(first_j + kSide, n); ++j) {
        c[i * ld + j] = c[j * ld + i];
      }
    }
  }
}

// One call in one type. Element is void if that is complex, whose scalars go by address.
template <class Real, class Element, auto kGemm, auto kBatch, auto kHad, auto kSyrk, auto kDot>
class TypedCall {
 public:
  TypedCall(const Work& work, const Addresses& at)
      : work_(work),
        p_(work.plan),
        alpha_(rounded(work.alpha)),
        beta_(rounded(work.beta)),
        a_(reinterpret_cast<Element*>(at[kA])),
        b_(reinterpret_cast<Element*>(at[kB])),
        c_(reinterpret_cast<Element*>(at[kC])) {}

  gm_status run() const {
    if (work_.operation == Operation::kElementwise) {
      return kHad(p_.layout, p_.transposes[kA], p_.transposes[kB], p_.m, p_.n, passed(alpha_), a_,
                  p_.ld[kA], b_, p_.ld[kB], passed(beta_), c_, p_.ld[kC]);
    }
    if (p_.batch.size > 1) {
      const auto& strides = p_.batch.steps;
      return kBatch(p_.layout, p_.transposes[kA], p_.transposes[kB], p_.m, p_.n, p_.k,
                    passed(alpha_), a_, p_.ld[kA], strides[kA], b_, p_.ld[kB], strides[kB],
                    passed(beta_), c_, p_.ld[kC], strides[kC], p_.batch.size);
    }
    if (is_worth_gedot()) return kDot(GM_COL_MAJOR, p_.k, 1, a_, p_.k, b_, p_.k, c_);
    return is_worth_syrk() ? symmetric_product() : gemm();
  }

 private:
  static constexpr bool kIsComplex = std::is_void_v<Element>;
  using Pair = std::array<Real, 2>;
  using Entry = std::conditional_t<kIsComplex, Pair, Real>;

  static Pair rounded(Scalar x) {
    return {static_cast<Real>(x.real), static_cast<Real>(x.imaginary)};
  }
  static auto passed(const Pair& x) {
    if constexpr (kIsComplex) {
      return x.data();
    } else {
      return x[0];
    }
  }

  gm_status gemm() const {
    return kGemm(p_.layout, p_.transposes[kA], p_.transposes[kB], p_.m, p_.n, p_.k, passed(alpha_),
                 a_, p_.ld[kA], b_, p_.ld[kB], passed(beta_), c_, p_.ld[kC]);
  }

  // On the GPU, a complex gemm with one entry takes half as long again.
  bool is_worth_gedot() const {
    return kIsComplex && p_.is_dense_dot && work_.c.stream != kOnHost && alpha_ == Pair{1, 0} &&
           work_.beta.is_zero();
  }

  // Whether it is a @ a.T in host memory, with enough terms that half of them outweigh a copy of C.
  bool is_worth_syrk() const {
    constexpr int64_t kLeastSide = 8, kLeastTerms = 128 / sizeof(Entry);
    return a_ == b_ && p_.m == p_.n && p_.ld[kA] == p_.ld[kB] &&
           p_.transposes[kA] + p_.transposes[kB] == GM_NO_TRANS + GM_TRANS && p_.n >= kLeastSide &&
           p_.k >= kLeastTerms && work_.c.stream == kOnHost;
  }

  gm_status symmetric_product() const {
    // The GPU computes the second triangle sooner than the host could copy it.
    const int callers_setting = gm_decline_host_work(1);
    gm_status status = gemm();
    gm_decline_host_work(callers_setting);
    if (status != GM_DECLINED) return status;
    if (work_.beta.is_zero()) return mirrored_syrk(c_, p_.ld[kC]);
    // C need not be symmetric, so the product goes elsewhere, and is added as itself times ones.
    const std::unique_ptr<Entry[]> memory(new (std::nothrow) Entry[p_.n * (p_.n + 1)]);
    if (!memory) return gemm();
    std::fill_n(memory.get(), p_.n, Entry{1});
    auto* ones = reinterpret_cast<Element*>(memory.get());
    auto* product = reinterpret_cast<Element*>(&memory[p_.n]);
    status = mirrored_syrk(product, p_.n);
    if (status != GM_SUCCESS) return status;
    return kHad(p_.layout, GM_NO_TRANS, GM_NO_TRANS, p_.n, p_.n, passed({1, 0}), product, p_.n,
                ones, 0, passed(beta_), c_, p_.ld[kC]);
  }

  gm_status mirrored_syrk(Element* c, int64_t ld) const {
    const gm_status status =
        kSyrk(p_.layout, p_.layout == GM_ROW_MAJOR ? GM_LOWER : GM_UPPER, p_.transposes[kA], p_.n,
              p_.k, passed(alpha_), a_, p_.ld[kA], passed({0, 0}), c, ld);
    if (status == GM_SUCCESS) mirror(reinterpret_cast<Entry*>(c), p_.n, ld);
    return status;
  }

  const Work& work_;
  const Plan& p_;
  Pair alpha_, beta_;
  Element *a_, *b_, *c_;
};

gm_status call_once(const Work& work, const Addresses& at) {
  using S = TypedCall<float, float, gm_sgemm, gm_sgemm_batch_strided, gm_shad_broadcast, gm_ssyrk,
                      gm_sgedot>;
  using D = TypedCall<double, double, gm_dgemm, gm_dgemm_batch_strided, gm_dhad_broadcast, gm_dsyrk,
                      gm_dgedot>;
  using C = TypedCall<float, void, gm_cgemm, gm_cgemm_batch_strided, gm_chad_broadcast, gm_csyrk,
                      gm_cgedotu>;
  using Z = TypedCall<double, void, gm_zgemm, gm_zgemm_batch_strided, gm_zhad_broadcast, gm_zsyrk,
                      gm_zgedotu>;
  switch (work.c.type) {
    case Type::kFloat: return S(work, at).run();
    case Type::kDouble: return D(work, at).run();
    case Type::kComplexFloat: return C(work, at).run();
    default: return Z(work, at).run();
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
