// exit() while other threads are in calls.
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "support/child.h"
#include "support/constant.h"

namespace gm::test {
namespace {

// Returns once each thread has made a call. They go on until the process ends. The test's own use
// of CUDA would not survive that, so the arrays are made beforehand and never freed.
void start_endless_callers(Memory memory, int64_t size) {
  static std::atomic<int> starting{0};
  for (int thread = 0; thread < 4; ++thread) {
    const auto* ones = new Constant<double>(memory, size * size, 1);
    const auto* c = new Constant<double>(memory, size * size, 0);
    ++starting;
    std::thread([=] {
      for (bool first = true;; first = false) {
        if (square_product(size, ones->data(), ones->data(), c->data()) == GM_SUCCESS) {
          if (memory == Memory::kOrdinary) c->check_all(static_cast<double>(size));
          if (first) --starting;
        } else {
          const std::string error = gm_last_error();
          CHECK(!first && contains(error, "shut"), error);
        }
      }
    }).detach();
  }
  while (starting > 0) std::this_thread::yield();
}

// The last handler gives the threads time to run into whatever the others have torn down.
void linger_at_exit() {
  std::atexit([] { usleep(20000); });
}

CHILD(exit_beside_host_calls) {
  linger_at_exit();
  start_endless_callers(Memory::kOrdinary, 300);
}

TEST(while_other_threads_are_in_openblas) {
  for (int round = 0; round < 5; ++round) CHECK_EQUAL(run_child("exit_beside_host_calls"), "");
}

CHILD(exit_beside_gpu_calls) {
  linger_at_exit();
  start_endless_callers(Memory::kDevice, 200);
  start_endless_callers(Memory::kOrdinary, 200);
}

TEST(while_other_threads_use_the_gpu) {
  require_gpu();
  for (const char* route : {"GPUMAT_BACKEND=gpu", "GPUMAT_BACKEND=cublas"}) {
    CHECK_EQUAL(run_child("exit_beside_gpu_calls", {route}), "");
  }
}

CHILD(use_a_thread_in_an_exit_handler) {
  static constexpr auto kCall = [] { check_product_of_ones<float>(Memory::kOrdinary, 100); };
  std::atexit([] {
    std::thread(kCall).join();
    std::puts("right");
  });
  kCall();
}

TEST(a_handler_may_wait_for_another_threads_call) {
  CHECK_EQUAL(run_child("use_a_thread_in_an_exit_handler"), "right\n");
}

// The product faults inside OpenBLAS, so the call that exit() would wait for never ends.
CHILD(exit_in_a_signal_handler) {
  std::signal(SIGSEGV, [](int /*number*/) { std::exit(0); });  // NOLINT(bugprone-signal-handler)
  std::vector<float> c(8 * 8);
  const auto* unmapped = reinterpret_cast<const float*>(sizeof(float));
  square_product(8, unmapped, unmapped, c.data());
  FAIL("the product did not fault");
}

SLOW_TEST(exit_does_not_wait_for_ever) { run_child("exit_in_a_signal_handler"); }

}  // namespace
}  // namespace gm::test
