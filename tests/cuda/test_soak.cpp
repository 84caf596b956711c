// Memory over a long life. These measure the whole GPU, and so need it to themselves.
#include <malloc.h>

#include <deque>
#include <filesystem>
#include <random>

#include "cuda/runtime.h"
#include "support/child.h"
#include "support/constant.h"
#include "support/stand_in.h"
#include "support/threads.h"

namespace gm::test {
namespace {

constexpr int64_t kMiB = 1 << 20;

int64_t entries_in(const char* folder) {
  const std::filesystem::directory_iterator entries(folder);
  return std::distance(begin(entries), end(entries));
}

int64_t free_on_gpu() { return static_cast<int64_t>(harness::device::free_bytes()); }

struct Usage {
  int64_t gpu = -free_on_gpu();
  int64_t heap = static_cast<int64_t>(mallinfo2().uordblks + mallinfo2().hblkhd);
  int64_t files = entries_in("/proc/self/fd");
};

Usage usage_after_release() {
  CHECK_CUDA(cudaDeviceSynchronize());
  CHECK_SUCCESS(gm_release_memory());
  return {};
}

// One thread's arrays, and calls of every routine and many sizes on them.
template <class T>
class Caller {
 public:
  explicit Caller(Memory memory) : ones_(memory, kMost * kMost, 1), c_(memory, kMost * kMost, 0) {}

  void call(std::minstd_rand& random) const {
    const auto size = [&] {
      return 1 + static_cast<int64_t>(random() % (random() % 2 == 0 ? 16 : kMost));
    };
    const int64_t m = size();
    const int64_t n = size();
    const T* ones = ones_.data();
    T* const c = c_.data();
    switch (random() % 5) {
      case 0: return check(gemv<T>(kRows, kN, m, n, 1, ones, n, ones, 1, 0, c, 1), m, n);
      case 1: return check(had<T>(kRows, kN, kT, m, n, 3, ones, n, ones, m, 0, c, n), m * n, 3);
      case 2: return check(gedot<T>(kRows, m, n, ones, n, ones, n, c), 1, m * n);
      case 3: return CHECK_REFUSED(gemv<T>(kRows, kN, m, n, 1, ones, 0, ones, 1, 0, c, 1), "lda");
      default: break;
    }
    const int64_t k = size();
    check(gemm<T>(kRows, kN, kN, m, n, k, 1, ones, k, ones, n, 0, c, n), m * n, k);
  }

 private:
  void check(gm_status outcome, int64_t count, int64_t expected) const {
    CHECK_SUCCESS(outcome);
    CHECK_SUCCESS(gm_synchronize());
    c_.check(0, count, static_cast<T>(expected));
  }

  static constexpr int64_t kMost = 400;
  Constant<T> ones_, c_;
};

SLOW_TEST(memory_is_flat_while_16_threads_make_mixed_calls) {
  constexpr int kThreads = 16;
  constexpr int kCalls = 40;  // of each type, in each round
  require_gpu();
  std::deque<Caller<float>> in_float;
  std::deque<Caller<double>> in_double;
  for (int index = 0; index < kThreads; ++index) {
    const Memory memory = index < 4        ? memory_kinds()[index]
                          : index % 3 == 0 ? Memory::kOrdinary
                                           : Memory::kDevice;
    in_float.emplace_back(memory);
    in_double.emplace_back(memory);
  }
  // Each round has new threads, new streams and another route.
  constexpr std::array kKernels{"auto", "cublas", "fp16-split", "int8-residue"};
  const auto usage_after = [&](size_t rounds) {
    for (size_t round = 0; round < rounds; ++round) {
      const Option option("kernel", kKernels[round % kKernels.size()]);
      on_threads(kThreads, [&](int index) {
        const OwnStream stream;
        std::minstd_rand random(index + 1);
        for (int call = 0; call < kCalls; ++call) {
          in_float[index].call(random);
          in_double[index].call(random);
        }
      });
    }
    return usage_after_release();
  };
  constexpr int kRounds = 12;
  const Usage early = usage_after(kKernels.size());
  const Usage late = usage_after(kRounds);
  note(text("in ", kRounds * kThreads * kCalls * 2, " calls the heap grew by ",
            late.heap - early.heap, " bytes, and GPU memory by ", late.gpu - early.gpu));
  CHECK(late.gpu - early.gpu <= 8 * kMiB);
  CHECK(late.heap - early.heap <= 2 * kMiB);
  CHECK(late.files <= early.files);
}

CHILD(reset_again_and_again) {
  const auto usage_after = [](int resets) {
    for (int reset = 0; reset < resets; ++reset) {
      check_product_of_ones<double>(Memory::kDevice, 4096);
      CHECK_CUDA(cudaDeviceReset());
    }
    return Usage{}.gpu;
  };
  const int64_t early = usage_after(1);
  const int64_t growth = usage_after(2) - early;
  CHECK(growth <= 32 * kMiB, growth, " bytes");
}

SLOW_TEST(a_reset_strands_no_scratch) {
  require_gpu();
  run_child("reset_again_and_again");
}

// The pool keeps all that it has ever held, so what it has at the end is its peak.
CHILD(multiply_on_8_streams) {
  constexpr int64_t kSize = 4096;
  constexpr int kThreads = 8;
  const Constant<double> ones(Memory::kDevice, kSize * kSize, 1);
  const Constant<double> c(Memory::kDevice, kThreads * kSize * kSize, 0);
  const Option scratch("scratch", "1G");
  const Option kernel("kernel", "int8-residue");
  const auto multiply = [&](int index) {
    const OwnStream stream;
    for (int round = 0; round < 4; ++round) {
      CHECK_SUCCESS(
          square_product(kSize, ones.data(), ones.data(), c.data() + index * kSize * kSize));
    }
  };
  multiply(0);  // loads the kernels
  const int64_t before = usage_after_release().gpu;
  on_threads(kThreads, multiply);
  const int64_t peak = Usage{}.gpu - before;
  CHECK(peak <= (1024 + 32) * kMiB, peak, " bytes");
  c.check_all(kSize);
}

// cuBLAS is left out, as its handles hold memory that is not scratch.
SLOW_TEST(streams_share_one_scratch_cap) {
  require_hopper();
  run_child("multiply_on_8_streams",
            {StandIn(text("libcublas.so.", CUDART_VERSION / 1000)).variable()});
}

CHILD(use_cublas_on_many_streams) {
  const Option backend("backend", "cublas");
  const auto multiply = [](int /*index*/) {
    const OwnStream stream;
    check_product_of_ones<float>(Memory::kPinned, 300);
  };
  multiply(0);
  const int64_t with_one_handle = usage_after_release().gpu;
  on_threads(16, multiply);
  const int64_t more = usage_after_release().gpu - with_one_handle;
  CHECK(more <= (3 * 64 + 16) * kMiB, more, " bytes");
}

SLOW_TEST(cublas_keeps_at_most_four_handles) {
  require_gpu();
  run_child("use_cublas_on_many_streams");
}

}  // namespace
}  // namespace gm::test
