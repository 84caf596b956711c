// Calls on device memory are queued on the thread's stream, and all their work is in its order.
#include <atomic>
#include <chrono>
#include <cmath>
#include <future>
#include <thread>

#include "cuda/small_kernels.h"
#include "support/child.h"
#include "support/constant.h"
#include "support/large.h"
#include "support/threads.h"

namespace gm::test {
namespace {

// Holds back a stream's later work until it is opened, or until its patience ends.
class Gate {
 public:
  Gate(const OwnStream& stream, std::chrono::milliseconds patience)
      : stream_(stream), patience_(patience) {
    CHECK_CUDA(cudaLaunchHostFunc(stream.get(), hold, this));
  }
  ~Gate() {
    opened_.set_value();
    cudaStreamSynchronize(stream_.get());
  }
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;

  bool is_closed() const { return closed_; }

 private:
  static void hold(void* address) {
    Gate& gate = *static_cast<Gate*>(address);
    gate.is_opened_.wait_for(gate.patience_);
    gate.closed_ = false;
  }

  const OwnStream& stream_;
  std::chrono::milliseconds patience_;
  std::promise<void> opened_;
  std::future<void> is_opened_ = opened_.get_future();
  std::atomic<bool> closed_{true};
};

// A is all 1 until the stream, behind a gate, makes it all 2. Work on another stream would see 1.
template <class T>
void check_order(Memory memory, int64_t m, int64_t n, int64_t k) {
  const Doing doing("m=", m, " n=", n, " k=", k, " in ", name_of(memory), " memory");
  const bool is_queued = memory == Memory::kDevice;
  const Constant<T> twos(Memory::kDevice, m * k, 2);
  const Constant<T> a(memory, m * k, 1);
  const Constant<T> b(memory, k * n, 1);
  const Constant<T> c(memory, m * n, NAN);
  const OwnStream stream;
  const auto multiply = [&] {
    CHECK_SUCCESS(gemm<T>(kColumns, kN, kN, m, n, k, 1, a.data(), m, b.data(), k, 0, c.data(), m));
  };
  multiply();  // a first call may wait
  CHECK_SUCCESS(gm_synchronize());
  c.check_all(static_cast<T>(k));
  {
    const Gate gate(stream, std::chrono::milliseconds(is_queued ? 2000 : 20));
    CHECK_CUDA(
        cudaMemcpyAsync(a.data(), twos.data(), m * k * sizeof(T), cudaMemcpyDefault, stream.get()));
    multiply();
    CHECK(gate.is_closed() == is_queued, "on ", gm_last_route());
    if (is_queued)
      std::this_thread::sleep_for(std::chrono::milliseconds(5));  // lets stray work run
  }
  c.check_all(static_cast<T>(2 * k));
}

TEST_EACH_TYPE(device_work_is_queued_in_order_without_waiting) {
  require_gpu();
  std::vector<std::string> kernels = schemes_and_default<T>();
  kernels.emplace_back("cublas");
  for (const std::string& kernel : kernels) {
    const Option option("kernel", kernel);
    check_order<T>(Memory::kDevice, 2048, 2048, 2048);
  }
  check_order<T>(Memory::kDevice, 4, 4, 500000);
  check_order<T>(Memory::kDevice, 3000, 1, 3000);
  check_order<T>(Memory::kDevice, 8, 8, 8);
}

TEST(a_call_on_pinned_or_managed_memory_waits_for_the_stream) {
  require_gpu();
  for (const char* backend : {"auto", "host", "gpu"}) {
    const Option option("backend", backend);
    check_order<float>(Memory::kPinned, 200, 100, 150);
    check_order<double>(Memory::kManaged, 200, 100, 150);
  }
}

TEST(the_stream_is_the_threads_own) {
  require_gpu();
  const OwnStream stream;
  on_threads(1, [](int /*index*/) { CHECK(gm_get_stream() == nullptr); });
  CHECK(gm_get_stream() == stream.get());
}

// The handles are the same numbers on every thread, though one of them names different streams.
TEST_EACH_TYPE(the_special_stream_handles_work) {
  require_gpu();
  for (const std::string kernel : {"cublas", "auto", "fp16-split", "int8-residue"}) {
    const Option option("kernel", kernel);
    on_threads(12, [](int index) {
      gm_set_stream(index % 3 == 0 ? cudaStreamLegacy : cudaStreamPerThread);
      constexpr int64_t kTerms = 20000;  // so that a workspace is needed
      const int64_t size = 16 + index;
      const Constant<T> twos(Memory::kDevice, size * kTerms, 2);
      const Constant<T> c(Memory::kDevice, size * size, 0);
      for (int round = 0; round < 10; ++round) {
        CHECK_SUCCESS(gemm<T>(kRows, kN, kT, size, size, kTerms, 1, twos.data(), kTerms,
                              twos.data(), kTerms, 1, c.data(), size));
      }
      CHECK_SUCCESS(gm_synchronize());
      c.check_all(10 * 4 * kTerms);
    });
  }
}

// More streams than get a cuBLAS handle of their own, and a shape whose sums are split.
TEST_ON_EVERY_ROUTE(streams_at_once_give_the_same_bits) {
  require_gpu();
  const auto multiply = [] {
    LargeProduct<T> product(Memory::kDevice, 70, 60, 3000);
    product.fill(Family::kNormal);
    const OwnStream stream;
    for (int round = 0; round < 3; ++round) product.multiply();
    stream.wait();
    return product.c();
  };
  const std::vector<T> alone = multiply();
  on_threads(12, [&](int /*index*/) { CHECK(multiply() == alone, "on ", gm_last_route()); });
}

// The schemes' blocks keep pace with each other, which must not need them all to run at once.
TEST_EACH_TYPE(a_product_ends_while_another_kernel_holds_multiprocessors) {
  require_hopper();
  LargeProduct<T> product(Memory::kDevice, 4100, 4000, 1024);
  product.fill(Family::kNormal);
  const auto exact = product.reference();
  for (const std::string& kernel : schemes_for<T>()) {
    const Option option("kernel", kernel);
    const Constant<int> flags(Memory::kPinned, 3, 0);
    volatile int* const flag = flags.data();
    const OwnStream holder;
    const OwnStream stream;
    product.multiply();  // loading a kernel may wait for the whole GPU
    stream.wait();
    harness::fill(Memory::kDevice, Family::kUniform, harness::Operand::kA, 0, product.problem().c);
    launch_small_kernel("hold", 50, holder.get(), flags.data());
    while (flag[1] == 0) CHECK_EQUAL(cudaStreamQuery(holder.get()), cudaErrorNotReady);
    product.multiply();
    stream.wait();
    const bool still_held = flag[2] == 0;
    flag[0] = 1;
    CHECK(still_held);
    const double error = product.error(exact);
    CHECK(error <= kErrorOnNormalData, "E = ", error, " on ", gm_last_route());
  }
}

template <class T>
void multiply_on_own_stream(int64_t size) {
  LargeProduct<T> product(Memory::kDevice, size, size + 100, 1024);
  product.fill(Family::kNormal, size);
  const auto exact = product.reference(512);
  const OwnStream stream;
  for (int round = 0; round < 3; ++round) product.multiply();
  stream.wait();
  const double error = product.error(exact);
  CHECK(error <= kErrorOnNormalData, "E = ", error, " on ", gm_last_route());
}

CHILD(call_from_16_threads) {
  on_threads(16, [](int index) {
    (index % 2 == 0 ? multiply_on_own_stream<float>
                    : multiply_on_own_stream<double>)(100 + 150 * index);
  });
}

// Under a forced scheme, the products of the other type go their usual way.
TEST(threads_with_their_own_streams_make_their_first_calls_at_once) {
  require_gpu();
  run_child("call_from_16_threads", {"GPUMAT_KERNEL=fp16-split"});
  run_child("call_from_16_threads", {"GPUMAT_KERNEL=int8-residue"});
}

}  // namespace
}  // namespace gm::test
