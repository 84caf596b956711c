// Life in someone else's process: threads, fork, exit, and machines without a GPU.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "support/child.h"
#include "support/constant.h"
#include "support/stand_in.h"
#include "support/threads.h"

namespace gm::test {
namespace {

CHILD(call_from_300_threads) {
  on_threads(300, [](int index) {
    check_product_of_ones<float>(Memory::kOrdinary, 130 + index % 7);
    check_product_of_ones<double>(Memory::kOrdinary, 130 + index % 5);
  });
}

TEST(hundreds_of_threads_make_their_first_calls_at_once) {
  CHECK_EQUAL(run_child("call_from_300_threads"), "");
}

TEST(threads_share_the_gpu_for_host_memory) {
  require_gpu();
  const Option option("backend", "gpu");
  on_threads(12, [](int index) { check_product_of_ones<double>(Memory::kOrdinary, 300 + index); });
}

CHILD(fork_between_calls) {
  constexpr int64_t kSize = 2048;
  check_product_of_ones<double>(nearest_memory(), 64);
  check_product_of_ones<double>(Memory::kOrdinary, kSize);
  const pid_t child = fork();
  check_product_of_ones<double>(Memory::kOrdinary, kSize);
  if (child == 0) {
    CHECK_CONTAINS(gm_last_route(), "host ");
    return;
  }
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child);
  CHECK_EQUAL(status, 0);
}

TEST(parent_and_child_both_compute_after_a_fork) { run_child("fork_between_calls"); }

// The handler is registered first, so it runs after all that the first call registers.
CHILD(call_from_atexit) {
  constexpr auto kCalls = [] {
    check_product_of_ones<float>(Memory::kOrdinary, 100);
    check_product_of_ones<float>(Memory::kOrdinary, 2048);
    std::puts("right");
  };
  std::atexit(kCalls);
  kCalls();
}

TEST(a_call_from_atexit_works) { CHECK_EQUAL(run_child("call_from_atexit"), "right\nright\n"); }

CHILD(make_a_small_call) {
  check_product_of_ones<float>(Memory::kOrdinary, 200);
  CHECK_SUCCESS(gm_synchronize());
  CHECK_SUCCESS(gm_release_memory());
  for (const char* library : {"libcuda.so.1", "libcublas.so.13", "libcublas.so.12"}) {
    CHECK(dlopen(library, RTLD_LAZY | RTLD_NOLOAD) == nullptr, library, " was loaded");
  }
}

TEST(a_small_call_on_host_memory_starts_no_cuda) { run_child("make_a_small_call"); }

CHILD(compute_without_a_gpu) {
  check_product_of_ones<float>(Memory::kOrdinary, 1536);
  CHECK_CONTAINS(gm_last_route(), "host ");
  CHECK_CONTAINS(gm_describe(), "GPU: missing (");

  void* block = nullptr;
  CHECK_SUCCESS(gm_malloc(&block, 2 * sizeof(float)));
  auto* const numbers = static_cast<float*>(block);
  numbers[0] = numbers[1] = 3;
  for (const char* backend : {"gpu", "cublas"}) {
    const Option option("backend", backend);
    CHECK_EQUAL(square_product(1, numbers, numbers, numbers + 1), GM_NO_BACKEND);
    CHECK_CONTAINS(gm_last_error(), "no GPU: ");
    CHECK_EQUAL(numbers[1], 3);
  }
  CHECK_SUCCESS(gm_free(block));
}

TEST(the_host_computes_when_no_gpu_is_visible) {
  CHECK_EQUAL(run_child("compute_without_a_gpu", {"CUDA_VISIBLE_DEVICES="}), "");
}

TEST(the_host_computes_under_the_stub_driver) {
  if (!std::filesystem::exists(GM_STUB_DRIVER)) {
    throw Skipped{"needs the CUDA toolkit's stub driver"};
  }
  run_child("compute_without_a_gpu", {StandIn("libcuda.so.1", GM_STUB_DRIVER).variable()});
}

}  // namespace
}  // namespace gm::test
