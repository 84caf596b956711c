// The calling thread's modes change no result, and are the same afterwards.
#include <pthread.h>

#include <cfenv>

#ifdef __SSE2__
#include <pmmintrin.h>
#endif

#include "support/array.h"
#include "support/child.h"
#include "support/every_route.h"
#include "support/large.h"

namespace gm::test {
namespace {

#ifdef __SSE2__
// As in a program that was built with -ffast-math.
template <class Call>
gm_status flushing_subnormals(Call call) {
  constexpr unsigned kFlush = _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON;
  const unsigned before = _mm_getcsr();
  _mm_setcsr(before | kFlush);
  const gm_status status = call();
  const unsigned after = _mm_getcsr();
  _mm_setcsr(before);
  CHECK((after & kFlush) == kFlush);
  return status;
}

TEST_ON_EVERY_ROUTE(subnormals_count_for_a_caller_that_flushes_them) {
  constexpr T kTiny = std::numeric_limits<T>::denorm_min();
  constexpr int64_t kSize = 128;
  for (const Memory memory : {Memory::kOrdinary, nearest_memory()}) {
    const Array<T> tiny(memory, kSize * kSize, kTiny);
    const Array<T> twos(memory, kSize * kSize, 2);
    const Array<T> c(memory, kSize * kSize, kPoison<T>);
    CHECK_SUCCESS(flushing_subnormals([&] {
      return had<T>(kRows, kN, kN, kSize, kSize, 1, tiny.data(), kSize, twos.data(), kSize, 0,
                    c.data(), kSize);
    }));
    c.check_all(2 * kTiny);
    CHECK_SUCCESS(flushing_subnormals([&] {
      return gemm<T>(kRows, kN, kN, 1, kSize, 1, kTiny, twos.data(), 1, twos.data(), kSize, 0,
                     c.data(), kSize);
    }));
    CHECK_EQUAL(c.read()[0], 4 * kTiny);
  }
}

void check_large_product_of_subnormals() {
  constexpr int64_t kSize = 128;
  constexpr float kTiny = std::numeric_limits<float>::denorm_min();
  const Constant<float> tiny(Memory::kOrdinary, kSize * kSize, kTiny);
  const Constant<float> large(Memory::kOrdinary, kSize * kSize, 0x1p60);
  const Constant<float> c(Memory::kOrdinary, kSize * kSize, 0);
  CHECK_SUCCESS(flushing_subnormals(
      [&] { return square_product(kSize, tiny.data(), large.data(), c.data()); }));
  c.check_all(0x1p60F * kSize * kTiny);
}

CHILD(let_the_library_start_openblas) {
  check_large_product_of_subnormals();
  CHECK_EQUAL(last_kernel(), "openblas");
}

CHILD(start_openblas_while_flushing) {
  flushing_subnormals([] {
    set_openblas_threads(2);
    return GM_SUCCESS;
  });
  check_large_product_of_subnormals();
}

TEST(subnormals_count_whoever_started_openblas_threads) {
  run_child("let_the_library_start_openblas");
  run_child("start_openblas_while_flushing");
}
#endif

TEST_ON_EVERY_ROUTE(the_rounding_mode_changes_no_bit) {
  LargeProduct<T> product(Memory::kOrdinary, 150, 140, 130);
  product.fill(Family::kNormal);
  product.run();
  const std::vector<T> nearest = product.c();
  for (const int rounding : {FE_UPWARD, FE_TOWARDZERO}) {
    std::fesetround(rounding);
    Failures failures;
    failures.attempt([&] { product.multiply(); });
    const int after = std::fegetround();
    std::fesetround(FE_TONEAREST);
    failures.check_none();
    CHECK_EQUAL(after, rounding);
    CHECK(product.c() == nearest, "on ", gm_last_route());
  }
}

CHILD(call_with_traps) {
  constexpr int kTraps = FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO;
  const Constant<double> huge(Memory::kOrdinary, 256 * 256, 1e300);
  const Constant<double> c(Memory::kOrdinary, 256 * 256, 0);
  feenableexcept(kTraps);
  const int traps = fegetexcept();
  CHECK_SUCCESS(square_product(256, huge.data(), huge.data(), c.data()));
  c.check_all(INFINITY);
  check_every_route(Memory::kOrdinary);
  CHECK_EQUAL(fegetexcept(), traps);
}

TEST(no_trap_fires_in_a_call) { run_child("call_with_traps"); }

CHILD(cancel_a_caller) {
  const auto call = [](void* status) -> void* {
    constexpr int64_t kSize = 1024;  // for the GPU, if there is one
    const std::vector<double> zeros(kSize * kSize);
    std::vector<double> c(zeros.size());
    pthread_cancel(pthread_self());
    for (const int64_t size : {int64_t{0}, int64_t{1}, kSize}) {
      *static_cast<gm_status*>(status) = gm_dgemm(kRows, kN, kN, size, size, size, 1, zeros.data(),
                                                  kSize, zeros.data(), kSize, 0, c.data(), kSize);
    }
    pthread_testcancel();
    return nullptr;
  };
  gm_status status = GM_DEVICE_ERROR;
  pthread_t thread{};
  void* result = nullptr;
  CHECK(pthread_create(&thread, nullptr, call, &status) == 0);
  CHECK(pthread_join(thread, &result) == 0);
  CHECK(result == PTHREAD_CANCELED);  // NOLINT(performance-no-int-to-ptr)
  CHECK_EQUAL(status, GM_SUCCESS);
}

TEST(a_cancelled_thread_finishes_its_call) { run_child("cancel_a_caller", {"GPUMAT_LOG=1"}); }

}  // namespace
}  // namespace gm::test
