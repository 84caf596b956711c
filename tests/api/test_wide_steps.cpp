// Sizes, leading dimensions, increments and strides that do not fit in 32 bits.
#include <functional>

#include "support/constant.h"
#include "support/mapping.h"

namespace gm::test {
namespace {

// A, B and C lie one below the other in the columns of one array.
constexpr int64_t kRowsEach = 272;
constexpr int64_t kHeight = 3 * kRowsEach;

struct Spacing {
  int64_t step, columns;
};
// The first has enough terms for the schemes. The steps of the others do not fit in 32 bits.
constexpr Spacing kSpacings[]{{(1 << 25) + 8, 132}, {(1LL << 31) + 2, 3}, {(1LL << 32) + 2, 2}};
constexpr int64_t kExtent = 131 * kSpacings[0].step + kHeight;

template <class T>
using Call = std::function<gm_status(const T* a, const T* b, T* c, int64_t step)>;

template <class T>
std::vector<Call<T>> calls_on(int64_t n) {
  using Z = Complex<T>;
  std::vector<Call<T>> calls;
  for (const gm_transpose op : {kN, kT}) {
    for (const int64_t width : {n, int64_t{2}}) {
      calls.push_back([=](auto a, auto b, auto c, int64_t s) {
        return gemm<T>(kColumns, op, kN, n, width, n, 1, a, s, b, s, 1, c, s);
      });
      calls.push_back([=](auto a, auto b, auto c, int64_t s) {
        return gemm<T>(kColumns, op, kT, width, n, n, 1, a, s, b, s, 0, c, s);
      });
    }
    calls.push_back([=](auto a, auto b, auto c, int64_t s) {
      return gemv<T>(kColumns, op, n, n, 1, a, s, b, s, 1, c, s);
    });
    calls.push_back([=](auto a, auto b, auto c, int64_t s) {
      return gemv<T>(kColumns, op, n, n, 1, a, s, b, 1, 1, c, 1);
    });
    calls.push_back([=](auto a, auto b, auto c, int64_t s) {
      return gemv<T>(kColumns, op, n, n, 1, a, s, b, op == kN ? s : -s, 1, c, op == kN ? -s : s);
    });
    calls.push_back([=](auto a, auto b, auto c, int64_t s) {
      return gemm_batch<T>(kColumns, op, kN, 8, 8, 8, 1, a, 8, s, b, 8, s, 1, c, 8, s, n);
    });
    calls.push_back([=](auto a, auto b, auto c, int64_t s) {
      return had<T>(kColumns, kN, op, n, n, 1, a, s, b, s, 1, c, s);
    });
    calls.push_back([=](auto a, auto /*b*/, auto c, int64_t s) {
      return syrk<T>(kColumns, GM_LOWER, op, n, n, 1, a, s, 1, c, s);
    });
    calls.push_back([=](auto a, auto b, auto c, int64_t s) {
      return gemm<Z>(kColumns, op, GM_CONJ_TRANS, n, n, n, 1, reinterpret_cast<const Z*>(a), s / 2,
                     reinterpret_cast<const Z*>(b), s / 2, 1, reinterpret_cast<Z*>(c), s / 2);
    });
  }
  calls.push_back(
      [=](auto a, auto b, auto c, int64_t s) { return gedot<T>(kColumns, n, n, a, s, b, s, c); });
  calls.push_back([=](auto a, auto b, auto c, int64_t s) {
    return gemm<T>(kColumns, kN, kN, n, n, n, 0, a, s, b, s, 2, c, s);
  });
  return calls;
}

// Each call must give what it gives on a compact copy of its data, which are small integers.
template <class T>
void check_spacing(Memory memory, T* wide, const Spacing& spacing) {
  const Doing doing(sizeof(T), "-byte elements, step ", spacing.step);
  std::vector<T> compact(kHeight * spacing.columns);
  for (size_t i = 0; i < compact.size(); ++i) compact[i] = static_cast<T>(i * i % 1009 % 7 + 1);
  const auto for_each_column = [&](auto visit) {
    for (int64_t j = 0; j < spacing.columns; ++j)
      visit(wide + j * spacing.step, &compact[j * kHeight]);
  };
  constexpr size_t kBytes = kHeight * sizeof(T);
  const auto upload = [&] {
    for_each_column([&](T* far, const T* near) { copy(memory, far, near, kBytes); });
  };
  upload();
  int index = 0;
  std::string wrong;
  for (const Call<T>& call : calls_on<T>(spacing.columns)) {
    CHECK_SUCCESS(call(compact.data(), &compact[kRowsEach], &compact[2 * kRowsEach], kHeight));
    CHECK_SUCCESS(call(wide, wide + kRowsEach, wide + 2 * kRowsEach, spacing.step));
    std::vector<T> column(kHeight);
    bool same = true;
    for_each_column([&](const T* far, const T* near) {
      copy(memory, column.data(), far, kBytes);
      same = same && std::equal(column.begin(), column.end(), near);
    });
    if (!same) {
      wrong += text(" call ", index, " on ", gm_last_route(), ";");
      upload();
    }
    ++index;
  }
  CHECK(wrong.empty(), wrong);
}

TEST_ON_EVERY_ROUTE(in_ordinary_memory) {
  const Mapping<T> room(kExtent);
  madvise(room.data(), kExtent * sizeof(T), MADV_NOHUGEPAGE);
  for (const Spacing& spacing : kSpacings) check_spacing(Memory::kOrdinary, room.data(), spacing);
}

SLOW_TEST(wide_steps_in_device_memory) {
  require_gpu();
  const harness::Buffer room(Memory::kDevice, kExtent * sizeof(double));
  Failures failures;
  for (const Steering& steering : every_steering()) {
    if (!steering.needs_gpu && steering.value != "host") continue;
    const Option option(steering.option, steering.value);
    for (const Spacing& spacing : kSpacings) {
      failures.attempt([&] { check_spacing(Memory::kDevice, room.as<float>(), spacing); });
      failures.attempt([&] { check_spacing(Memory::kDevice, room.as<double>(), spacing); });
    }
  }
  failures.check_none();
}

constexpr int64_t kLong = (1LL << 31) + 40;

// x is 0 but for its first element, 2, and its last, 3.
void check_long_sums(const float* x) {
  float sum = 0;
  CHECK_SUCCESS(gm_sgedot(kColumns, kLong, 1, x, kLong, x, kLong, &sum));
  CHECK_EQUAL(sum, 13);
  CHECK_SUCCESS(gm_sgemv(kColumns, kT, kLong, 1, 1, x, kLong, x, -1, 0, &sum, 1));
  CHECK_EQUAL(sum, 12);
}

SLOW_TEST(one_size_past_2_to_the_31_on_the_host) {
  const Mapping<float> x(kLong);
  x.data()[0] = 2;
  x.data()[kLong - 1] = 3;
  check_long_sums(x.data());
}

SLOW_TEST(one_size_past_2_to_the_31_on_the_gpu) {
  require_gpu();
  Constant<float> array(Memory::kDevice, kLong, 0);
  const Constant<float> results(Memory::kDevice, kLong, 0);
  array.set(0, 2);
  array.set(kLong - 1, 3);
  const float* x = array.data();
  float* const y = results.data();
  float last = 0;
  const auto check_added = [&](gm_status outcome, float added) {
    CHECK_SUCCESS(outcome);
    results.check(kLong - 100, kLong - 1, 0);
    results.check(kLong - 1, kLong, last += added);
  };
  for (const char* backend : {"gpu", "cublas"}) {
    const Option option("backend", backend);
    check_long_sums(x);
    check_added(gm_sgemv(kColumns, kN, kLong, 1, 1, x, kLong, x, 1, 1, y, 1), 6);
    check_added(gm_sgemm(kColumns, kN, kN, 1, kLong, 1, 1, x, 1, x, 1, 1, y, 1), 6);
  }
  check_added(gm_shad(kColumns, kN, kN, kLong, 1, 1, x, kLong, x, kLong, 1, y, kLong), 9);
  check_added(
      gm_sgemm_batch_strided(kColumns, kN, kN, 1, 1, 1, 1, x, 1, 1, x, 1, 1, 1, y, 1, 1, kLong), 9);
  check_added(gm_sgemv(kColumns, kN, kLong, 1, 0, x, kLong, x, 1, 2, y, 1), last);
}

}  // namespace
}  // namespace gm::test
