// A fork while other threads are in the library, and what the child may still use.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>

#include "support/child.h"
#include "support/constant.h"
#include "support/threads.h"

namespace gm::test {
namespace {

template <class Body>
void in_forked_child(Body body) {
  constexpr unsigned kSecondsUntilHung = 60;
  const pid_t child = fork();
  if (child == 0) {
    alarm(kSecondsUntilHung);
    try {
      body();
    } catch (const Failed& failed) {
      std::fprintf(stderr, "%s\n", failed.message.c_str());
      _exit(1);
    }
    _exit(0);
  }
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child);
  CHECK_EQUAL(status, 0);
}

// Each takes one of the locks that a child needs too. The large product uses OpenBLAS's threads.
void make_tiny_call() {
  const float two = 2;
  float four = 0;
  CHECK_SUCCESS(gm_sgedot(kRows, 1, 1, &two, 1, &two, 1, &four));
  CHECK_EQUAL(four, 4);
}
void make_large_call() { check_product_of_ones<double>(Memory::kOrdinary, 256); }
void make_call_for_the_crew() {
  constexpr int64_t kSize = 1 << 19;
  const Constant<float> twos(Memory::kOrdinary, kSize, 2);
  float sum = 0;
  CHECK_SUCCESS(gm_sgedot(kRows, 1, kSize, twos.data(), kSize, twos.data(), kSize, &sum));
  CHECK_EQUAL(sum, 4 * kSize);
}
// Several threads are in OpenBLAS for this one call.
void make_call_in_strips() {
  constexpr int64_t kM = 64;
  constexpr int64_t kSize = 1 << 18;
  const Constant<double> twos(Memory::kOrdinary, kSize, 2);
  const Constant<double> c(Memory::kOrdinary, kSize, 0);
  CHECK_SUCCESS(gm_dgemm(kColumns, kN, kN, kM, kSize / kM, 3, 1, twos.data(), kM, twos.data(), 3, 0,
                         c.data(), kM));
  c.check(0, kSize, 12);
}
void allocate_and_free() {
  void* block = nullptr;
  CHECK_SUCCESS(gm_malloc(&block, 8));
  CHECK_SUCCESS(gm_free(block));
}

void fork_beside(const std::vector<void (*)()>& calls) {
  constexpr int kForks = 30;
  const auto make_all = [&] {
    for (const auto call : calls) call();
  };
  make_all();
  std::atomic<bool> done{false};
  on_threads(static_cast<int>(calls.size()) + 1, [&](int index) {
    if (index > 0) {
      while (!done) calls[index - 1]();
      return;
    }
    Failures failures;
    for (int round = 0; round < kForks; ++round)
      failures.attempt([&] { in_forked_child(make_all); });
    done = true;
    failures.check_none();
  });
}

CHILD(fork_beside_host_calls) {
  fork_beside({make_tiny_call, make_large_call, make_call_for_the_crew});
}
CHILD(fork_beside_all_calls) { fork_beside({make_tiny_call, make_large_call, allocate_and_free}); }
CHILD(fork_beside_strips) {
  set_openblas_threads(8);
  fork_beside({make_call_in_strips, make_call_in_strips, make_call_for_the_crew});
}

void require_allocator_that_survives_forks() {
#ifdef __SANITIZE_ADDRESS__
  throw Skipped{"the sanitizer's own allocator does not survive such a fork"};
#endif
}

TEST(while_other_threads_compute_and_allocate) {
  require_allocator_that_survives_forks();
  run_child("fork_beside_host_calls");
  run_child("fork_beside_all_calls");
  run_child("fork_beside_strips");
}

// The fork is under way before OpenBLAS registers its handler, so the child has not run that, and
// OpenBLAS would wait there for threads that only the parent has.
CHILD(load_openblas_during_a_fork) {
  static std::promise<void> forking;
  std::future<void> first_product = std::async(std::launch::async, [] {
    forking.get_future().wait();
    make_large_call();
  });
  static const std::future<void>& product = first_product;
  const auto let_it_load = [] {
    forking.set_value();
    product.wait_for(std::chrono::seconds(2));  // before glibc 2.36, it has to wait for the fork
  };
  pthread_atfork(let_it_load, nullptr, nullptr);
  in_forked_child(make_large_call);
  first_product.get();
}

TEST(while_another_thread_loads_openblas) {
  require_allocator_that_survives_forks();
  run_child("load_openblas_during_a_fork");
}

CHILD(use_the_parents_gpu) {
  const Constant<float> on_gpu(Memory::kDevice, 2, 3);
  float* const x = on_gpu.data();
  in_forked_child([x] {
    float copy = 0;
    CHECK_EQUAL(square_product(1, x, x, x + 1), GM_DEVICE_ERROR);
    CHECK_CONTAINS(gm_last_error(), "after a fork");
    CHECK_EQUAL(gm_copy(&copy, x, sizeof copy), GM_DEVICE_ERROR);
    CHECK_SUCCESS(gm_synchronize());
    CHECK_SUCCESS(gm_release_memory());
    check_product_of_ones<float>(Memory::kOrdinary, 1536);
  });
  CHECK_SUCCESS(square_product(1, x, x, x + 1));
  on_gpu.check(1, 2, 9);
}

TEST(the_parents_device_memory_is_refused) {
  require_gpu();
  run_child("use_the_parents_gpu");
}

}  // namespace
}  // namespace gm::test
