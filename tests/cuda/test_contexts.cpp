// The caller's CUDA contexts and errors: its own, destroyed, reset, dead, and shut down at exit.
#include <cuda.h>

#include "core/shared_library.h"
#include "cuda/small_kernels.h"
#include "support/child.h"
#include "support/every_route.h"
#include "support/threads.h"

#define CHECK_DRIVER(name, ...)                                                               \
  CHECK_EQUAL(SharedLibrary("libcuda.so.1", "").function<decltype(name)>(#name)(__VA_ARGS__), \
              CUDA_SUCCESS)

namespace gm::test {
namespace {

// A test that needs a process of its own, in which the library must print nothing.
#define TEST_IN_CHILD(name)            \
  static void in_child_##name();       \
  CHILD(name) { in_child_##name(); }   \
  TEST(name) {                         \
    require_gpu();                     \
    CHECK_EQUAL(run_child(#name), ""); \
  }                                    \
  static void in_child_##name()

CUcontext current_context() {
  CUcontext context = nullptr;
  CHECK_DRIVER(cuCtxGetCurrent, &context);
  return context;
}

CUcontext make_context() {
  CUcontext context = nullptr;
  CHECK_DRIVER(cuInit, 0);
  CHECK_DRIVER(cuCtxCreate_v4, &context, nullptr, 0, 0);
  return context;
}

void check_default_routes() {
  check_product_of_ones<float>(Memory::kOrdinary, 100);
  check_product_of_ones<float>(Memory::kOrdinary, 2048);
}

TEST_IN_CHILD(calls_work_after_a_reset) {
  for (const bool releases : {false, true}) {
    check_every_route();
    CHECK_CUDA(cudaDeviceReset());
    if (releases) CHECK_SUCCESS(gm_release_memory());
    check_every_route(Memory::kOrdinary);  // the library is the first to need the new context
  }
  check_every_route();
  CHECK_SUCCESS(gm_release_memory());
}

TEST_IN_CHILD(the_callers_own_contexts_are_used_and_stay_current) {
  for (int round = 0; round < 2; ++round) {
    CUcontext own = make_context();
    check_every_route();
    CHECK(current_context() == own);
    CHECK_DRIVER(cuCtxDestroy_v2, own);
  }
  unsigned flags = 0;
  int primary_is_active = 1;
  CHECK_DRIVER(cuDevicePrimaryCtxGetState, 0, &flags, &primary_is_active);
  CHECK_EQUAL(primary_is_active, 0);
  CHECK_SUCCESS(gm_release_memory());
  check_every_route(Memory::kOrdinary);
  CHECK(current_context() == nullptr);
}

TEST_IN_CHILD(a_context_that_another_thread_destroyed_stays_current) {
  CUcontext own = make_context();
  check_default_routes();
  on_threads(1, [own](int /*index*/) { CHECK_DRIVER(cuCtxDestroy_v2, own); });
  check_default_routes();
  CHECK(current_context() == own);
}

TEST_IN_CHILD(a_thread_without_a_context_can_use_memory_of_the_callers_own) {
  make_context();
  const Constant<double> ones(Memory::kDevice, 200 * 200, 1);
  const Constant<double> c(Memory::kDevice, 200 * 200, 0);
  on_threads(1, [&](int /*index*/) {
    CHECK_SUCCESS(square_product(200, ones.data(), ones.data(), c.data()));
    CHECK_SUCCESS(gm_synchronize());
    CHECK(current_context() == nullptr);
  });
  c.check_all(200);
}

TEST_IN_CHILD(the_callers_error_state_is_its_own) {
  void* too_large = nullptr;
  CHECK_EQUAL(gm_malloc(&too_large, size_t{1} << 60), GM_OUT_OF_MEMORY);
  CHECK_EQUAL(cudaPeekAtLastError(), cudaSuccess);
  CHECK_EQUAL(cudaSetDevice(1000), cudaErrorInvalidDevice);
  check_every_route();
  CHECK_EQUAL(cudaGetLastError(), cudaErrorInvalidDevice);
}

TEST_IN_CHILD(the_host_takes_over_from_a_dead_context) {
  constexpr int64_t kSize = 2048;
  const Constant<float> on_gpu(Memory::kDevice, 2, 3);
  const Constant<float> ones(Memory::kPinned, kSize * kSize, 1);
  Constant<float> c(Memory::kPinned, kSize * kSize, 1);
  check_default_routes();
  launch_small_kernel("crash", 1, nullptr);
  const cudaError_t fault = cudaDeviceSynchronize();
  CHECK(fault != cudaSuccess);

  check_default_routes();
  CHECK_CONTAINS(gm_last_route(), "host ");
  for (const int64_t size : {int64_t{10}, kSize}) {
    c.fill(1);
    CHECK_SUCCESS(square_product<float>(size, ones.data(), ones.data(), c.data(), 2));
    c.check(0, size * size, static_cast<float>(size + 2));
  }
  for (const char* backend : {"auto", "host", "cublas"}) {
    const Option option("backend", backend);
    CHECK_EQUAL(square_product(1, on_gpu.data(), on_gpu.data(), on_gpu.data() + 1),
                GM_DEVICE_ERROR);
    CHECK_CONTAINS(gm_last_error(), cudaGetErrorString(fault));
  }
  CHECK_EQUAL(gm_synchronize(), GM_DEVICE_ERROR);
  CHECK_CONTAINS(gm_last_error(), cudaGetErrorString(fault));
}

// Handlers run in reverse order, so this one runs before anything of CUDA's shuts down.
TEST_IN_CHILD(a_late_exit_handler_has_every_route) {
  check_every_route();
  std::atexit([] { check_every_route(); });
}

TEST_IN_CHILD(an_exit_handler_older_than_the_first_call_has_every_route) {
  CHECK_CUDA(cudaSetDevice(0));
  const Constant<float> started(Memory::kDevice, 1, 0);
  std::atexit([] { check_every_route(Memory::kDevice); });
  check_every_route(Memory::kDevice);
}

// This one runs after cuBLAS's own handlers, and before CUDA's.
TEST_IN_CHILD(an_exit_handler_older_than_cublas_gets_the_librarys_own_kernels) {
  check_product_of_ones<float>(Memory::kDevice, 10);
  static constexpr auto kCall = [] { check_product_of_ones<float>(Memory::kDevice, 200); };
  CHECK_SUCCESS(gm_set_option("backend", "cublas"));
  std::atexit([] {
    kCall();
    CHECK(last_kernel() != "cublas");
  });
  kCall();
  CHECK_EQUAL(last_kernel(), "cublas");
}

// This one is older than CUDA's start. It uses the library alone, and prints what it gets.
CHILD(use_the_gpu_in_an_early_exit_handler) {
  static constexpr int64_t kSize = 200;
  static constexpr size_t kBytes = kSize * kSize * sizeof(double);
  static std::array<void*, 2> arrays;
  constexpr auto kMultiply = [] {
    const auto* ones = static_cast<const double*>(arrays[0]);
    for (const char* kernel : {"auto", "cublas", "int8-residue"}) {
      double first = 0;
      CHECK_SUCCESS(gm_set_option("kernel", kernel));
      gm_status status = square_product(kSize, ones, ones, static_cast<double*>(arrays[1]));
      if (status == GM_SUCCESS) status = gm_copy(&first, arrays[1], sizeof first);
      CHECK(status == GM_SUCCESS ? first == kSize : contains(gm_last_error(), "shut"),
            gm_last_error());
      std::printf("%s: %s\n", kernel, gm_last_error());
    }
    CHECK_SUCCESS(gm_set_option("kernel", "auto"));
    check_default_routes();
  };
  std::atexit([] {
    gm_release_memory();
    for (void* array : arrays) gm_free(array);
  });
  std::atexit(kMultiply);
  for (void*& array : arrays) CHECK_SUCCESS(gm_malloc(&array, kBytes));
  CHECK_SUCCESS(gm_copy(arrays[0], std::vector<double>(kSize * kSize, 1).data(), kBytes));
  kMultiply();
}

TEST(an_early_exit_handler_gets_a_result_or_the_reason) {
  require_gpu();
  note(run_child("use_the_gpu_in_an_early_exit_handler"));
}

TEST_IN_CHILD(the_first_call_may_come_from_an_exit_handler) { std::atexit(check_default_routes); }

}  // namespace
}  // namespace gm::test
