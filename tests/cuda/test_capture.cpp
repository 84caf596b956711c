// Calls that are captured in a CUDA graph, and replayed on other data.
#include "cuda/runtime.h"
#include "support/array.h"
#include "support/child.h"
#include "support/every_route.h"
#include "support/large.h"
#include "support/threads.h"

namespace gm::test {
namespace {

class Graph {
 public:
  template <class Calls>
  Graph(const OwnStream& stream, Calls calls) : stream_(stream) {
    CHECK_CUDA(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
    Failures failures;
    failures.attempt(calls);
    const cudaError_t ended = cudaStreamEndCapture(stream.get(), &graph_);
    failures.check_none();
    CHECK_CUDA(ended);
    CHECK_CUDA(cudaGraphInstantiate(&runnable_, graph_, 0));
  }
  ~Graph() {
    cudaGraphExecDestroy(runnable_);
    cudaGraphDestroy(graph_);
  }
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  void launch(cudaStream_t stream) const { CHECK_CUDA(cudaGraphLaunch(runnable_, stream)); }
  void replay() const {
    launch(stream_.get());
    stream_.wait();
  }

 private:
  const OwnStream& stream_;
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t runnable_ = nullptr;
};

// Triangular data is partly refused, so each replay must check the data afresh.
template <class T>
void check_replays(int64_t m, int64_t n, int64_t k) {
  LargeProduct<T> product(Memory::kDevice, m, n, k);
  const OwnStream stream;
  const Graph graph(stream, [&] { product.multiply(); });
  uint64_t seed = 0;
  for (const Family family : {Family::kNormal, Family::kTriangular, Family::kNormal}) {
    product.fill(family, ++seed);
    graph.replay();
    const double error = product.error(product.reference());
    CHECK(error <= kErrorOnNormalData, "E = ", error, " in replay ", seed, " on ", gm_last_route());
  }
}

CHILD(capture_sgemm) { check_replays<float>(1500, 1100, 1024); }
CHILD(capture_dgemm) { check_replays<double>(1500, 1100, 1024); }

TEST(the_first_call_of_a_process_on_cublas) {
  require_gpu();
  run_child("capture_sgemm", {"GPUMAT_BACKEND=cublas"});
}

TEST(the_first_call_of_a_process_on_a_scheme) {
  require_hopper();
  run_child("capture_sgemm", {"GPUMAT_KERNEL=fp16-split"});
  run_child("capture_dgemm", {"GPUMAT_KERNEL=int8-strassen"});
}

TEST_EACH_TYPE(each_kind_of_product_by_default) {
  require_gpu();
  const Option verify("verify", "1");  // it must be skipped, as it would wait
  check_replays<T>(4096, 4096, 4096);
  check_replays<T>(5, 3, 200000);
  check_replays<T>(100000, 3, 3);
  check_replays<T>(2000, 1, 3000);
  check_replays<T>(20, 20, 20);
}

TEST_EACH_TYPE(hadamard_and_dot) {
  require_gpu();
  constexpr int64_t kSize = 300;
  Array<T> a(Memory::kDevice, kSize * kSize, 1);
  const Array<T> squares(Memory::kDevice, kSize * kSize, kPoison<T>);
  const Array<T> sum(Memory::kDevice, 1, kPoison<T>);
  const OwnStream stream;
  const Graph graph(stream, [&] {
    CHECK_SUCCESS(had<T>(kRows, kN, kT, kSize, kSize, 1, a.data(), kSize, a.data(), kSize, 0,
                         squares.data(), kSize));
    CHECK_SUCCESS(
        gedot<T>(kRows, kSize, kSize, a.data(), kSize, squares.data(), kSize, sum.data()));
  });
  sum.check_all(kPoison<T>);
  for (const T value : {2, 3}) {
    a.write(std::vector<T>(kSize * kSize, value));
    graph.replay();
    sum.check_all(value * value * value * kSize * kSize);
  }
}

// Each launch adds A B to C. The second shape makes kernels split their sums.
template <class T>
void check_life_of_graph(int64_t size, int64_t k, const char* cap) {
  const Doing doing("m=n=", size, " k=", k);
  const Constant<T> ones(Memory::kDevice, size * k, 1);
  const Constant<T> c(Memory::kDevice, size * size, 0);
  const auto add_product = [&] {
    CHECK_SUCCESS(gemm<T>(kRows, kN, kT, size, size, k, 1, ones.data(), k, ones.data(), k, 1,
                          c.data(), size));
  };
  const OwnStream stream;
  std::optional<Option> scratch(std::in_place, "scratch", cap);
  const Graph graph(stream, add_product);
  graph.launch(stream.get());
  graph.launch(stream.get());
  scratch.emplace("scratch", "100M");
  add_product();
  CHECK_SUCCESS(gm_release_memory());
  graph.launch(nullptr);
  c.check_all(static_cast<T>(4 * k));
}

TEST_EACH_TYPE(a_graph_outlives_the_scratch_and_runs_on_any_stream) {
  require_gpu();
  for (const Steering& steering : every_steering()) {
    if (!steering.needs_gpu) continue;
    const Option option(steering.option, steering.value);
    for (const char* cap : {"", "0"}) {
      check_life_of_graph<T>(600, 500, cap);
      check_life_of_graph<T>(8, 30000, cap);
    }
  }
}

CHILD(call_beside_a_capture) {
  const Constant<float> x(Memory::kDevice, 2, 3);
  const Constant<float> ones(Memory::kDevice, 300 * 300, 1);
  const Constant<float> c(Memory::kDevice, 300 * 300, 0);
  const OwnStream other;
  const OwnStream stream;
  const Graph graph(stream, [&] {
    on_threads(1, [&](int /*index*/) {
      gm_set_stream(other.get());
      check_every_route(Memory::kOrdinary);
      const Option backend("backend", "cublas");
      CHECK_SUCCESS(square_product(300, ones.data(), ones.data(), c.data()));
      CHECK_SUCCESS(gm_release_memory());
      void* too_large = nullptr;
      CHECK_EQUAL(gm_malloc(&too_large, size_t{1} << 60), GM_OUT_OF_MEMORY);
    });
    CHECK_SUCCESS(square_product(1, x.data(), x.data(), x.data() + 1));
  });
  graph.replay();
  x.check(1, 2, 9);
  c.check_all(300);
}

TEST(other_threads_calls_leave_a_capture_alone) {
  require_gpu();
  run_child("call_beside_a_capture");
}

TEST(host_operands_are_refused_and_the_capture_goes_on) {
  require_gpu();
  const Array<float> a(Memory::kDevice, 1, 3);
  const Array<float> on_device(Memory::kDevice, 1, 0);
  const Array<float> on_host(Memory::kOrdinary, 1, 0);
  const OwnStream stream;
  const Graph graph(stream, [&] {
    CHECK_REFUSED(gm_sgedot(kRows, 1, 1, a.data(), 1, a.data(), 1, on_host.data()), "captured");
    CHECK_REFUSED(gm_shad(kRows, kN, kN, 1, 1, 0, nullptr, 1, nullptr, 1, 2, on_host.data(), 1),
                  "captured");
    CHECK_REFUSED(gm_synchronize(), "captured");
    CHECK_REFUSED(gm_release_memory(), "captured");
    CHECK_REFUSED(gm_copy(on_host.data(), a.data(), sizeof(float)), "captured");
    CHECK_SUCCESS(gm_sgedot(kRows, 1, 1, a.data(), 1, a.data(), 1, on_device.data()));
  });
  graph.replay();
  on_host.check_all(0);
  on_device.check_all(9);
}

}  // namespace
}  // namespace gm::test
