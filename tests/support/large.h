// A product that is too large for the host to check whole. Its data is made where it lies.
#pragma once
#include "harness/buffer.h"
#include "harness/data.h"
#include "harness/reference.h"
#include "support/library.h"
#include "support/memory.h"

namespace gm::test {

using harness::Family;

// C = A B, or a triangle of A times its own transpose; dense and column-major.
template <class T>
class LargeProduct {
 public:
  LargeProduct(Memory memory, int64_t m, int64_t n, int64_t k)
      : LargeProduct(memory, m, n, k, {}) {}
  LargeProduct(Memory memory, int64_t n, int64_t k, Region triangle)
      : LargeProduct(memory, n, n, k, triangle) {
    b_ = a_.transposed();
    b_.conjugated = triangle.real_diagonal;
  }

  Product<T> problem() const { return {{1, a_.as_const(), b_.as_const(), 0, c_}}; }
  void fill(Family family, uint64_t seed = 1) {
    harness::fill(memory_, family, harness::Operand::kA, seed, a_);
    if (c_.region.is_whole()) harness::fill(memory_, family, harness::Operand::kB, seed, b_);
  }
  void set_a(int64_t i, int64_t l, T value) { copy(memory_, &a_(i, l), &value, sizeof value); }

  void set(const std::vector<T>& a, const std::vector<T>& b) {
    copy(memory_, a_.data, a.data(), a.size() * sizeof(T));
    copy(memory_, b_.data, b.data(), b.size() * sizeof(T));
  }

  // C gets other numbers first, so that an entry that is not written is wrong.
  void run() {
    harness::fill(memory_, Family::kUniform, harness::Operand::kA, 0, c_);
    multiply();
  }
  void multiply() {
    const auto [m, n, k] = std::array{c_.rows, c_.cols, a_.cols};
    const gm_uplo uplo = c_.region.is_lower() ? GM_LOWER : GM_UPPER;
    if (c_.region.is_whole()) {
      CHECK_SUCCESS(gemm<T>(kColumns, kN, kN, m, n, k, 1, a_.data, m, b_.data, k, 0, c_.data, m));
    } else if (c_.region.real_diagonal) {
      CHECK_SUCCESS(herk<T>(kColumns, uplo, kN, n, k, 1, a_.data, n, 0, c_.data, n));
    } else {
      CHECK_SUCCESS(syrk<T>(kColumns, uplo, kN, n, k, 1, a_.data, n, 0, c_.data, n));
    }
  }

  harness::Reference<Product<T>> reference(int64_t entries = harness::kSomeEntries) const {
    return {memory_, problem(), entries};
  }
  double error(const harness::Reference<Product<T>>& exact) const {
    return exact.error(memory_, c_.as_const());
  }
  std::vector<T> a() const { return fetch(a_); }
  std::vector<T> c() const { return fetch(c_); }

 private:
  LargeProduct(Memory memory, int64_t m, int64_t n, int64_t k, Region region)
      : doing_("gm_", kTypeLetter<T>,
               region.is_whole() ? "gemm" : (region.real_diagonal ? "herk" : "syrk"),
               " column-major NN m=", m, " n=", n, " k=", k, " in ", name_of(memory), " memory"),
        memory_(memory),
        a_buffer_(memory, m * k * sizeof(T)),
        b_buffer_(memory, k * n * sizeof(T)),
        c_buffer_(memory, m * n * sizeof(T)),
        a_{a_buffer_.as<T>(), m, k, 1, m},
        b_{b_buffer_.as<T>(), k, n, 1, k},
        c_{c_buffer_.as<T>(), m, n, 1, m, 0, region} {}

  std::vector<T> fetch(const View<T>& matrix) const {
    std::vector<T> values(matrix.size());
    copy(memory_, values.data(), matrix.data, values.size() * sizeof(T));
    return values;
  }

  Doing doing_;
  Memory memory_;
  harness::Buffer a_buffer_, b_buffer_, c_buffer_;
  View<T> a_, b_, c_;
};

template <class Body>
void for_each_family(Body body) {
  for (size_t index = 0; index < harness::kFamilyNames.size(); ++index) {
    const Doing doing("family ", harness::kFamilyNames[index]);
    body(static_cast<Family>(index));
  }
}

template <class T>
void check_error(Family family, int64_t k, double error) {
  const bool exact = family == Family::kIntegers || family == Family::kIdentity;
  CHECK(error <= (exact ? 0 : harness::error_bound(harness::kTypeOf<T>, k)), "E = ", error, " on ",
        gm_last_route());
}

// On normal data E does not grow with k, on any route.
constexpr double kErrorOnNormalData = 12;

// The values of the `kernel` option that name a tensor-core scheme for T.
template <class T>
std::vector<std::string> schemes_for() {
  if (std::is_same_v<T, float>) return {"fp16-split"};
  if (std::is_same_v<Real<T>, float>) return {"fp16-split", "int8-residue", "int8-strassen"};
  return {"int8-residue", "int8-strassen"};
}

template <class T>
std::vector<std::string> schemes_and_default() {
  std::vector<std::string> kernels = schemes_for<T>();
  kernels.emplace_back("auto");
  return kernels;
}

}  // namespace gm::test
