// Systems that lack cuBLAS or OpenBLAS, and what only a mock of the driver can show.
#include <dlfcn.h>

#include "cuda/mock_driver.h"
#include "cuda/runtime.h"
#include "support/child.h"
#include "support/every_route.h"
#include "support/stand_in.h"

namespace gm::test {
namespace {

CHILD(compute_without_cublas) {
  CHECK_CONTAINS(gm_describe(), "cuBLAS: missing (");
  check_every_route();
}

TEST(own_kernels_take_over_without_cublas) {
  const StandIn missing(text("libcublas.so.", CUDART_VERSION / 1000));
  CHECK_EQUAL(run_child("compute_without_cublas", {missing.variable()}), "");
}

CHILD(compute_without_openblas) {
  const Constant<float> ones(Memory::kOrdinary, 10000, 1);
  const Constant<float> c(Memory::kOrdinary, 10000, 3);
  CHECK_EQUAL(square_product(100, ones.data(), ones.data(), c.data()), GM_NO_BACKEND);
  CHECK_CONTAINS(gm_last_error(), "install OpenBLAS");
  c.check_all(3);
  if (has_gpu()) check_product_of_ones<float>(Memory::kDevice, 100);
}

TEST(a_missing_openblas_is_named) {
  const StandIn missing("libopenblas.so.0");
  CHECK_EQUAL(run_child("compute_without_openblas", {missing.variable()}), "");
}

void load_mock_driver() {
  CHECK(dlopen("$ORIGIN/mock/libcuda.so.1", RTLD_NOW) != nullptr, dlerror());
}

CHILD(use_two_gpus) {
  check_product_of_ones<float>(Memory::kOrdinary, 10);  // a driver that comes later is noticed too
  load_mock_driver();
  float* const first = memory_of_mock_gpu(0);
  float* const second = memory_of_mock_gpu(1);
  float on_host = 3;
  CHECK_REFUSED(square_product(1, first, second, &on_host), "on GPUs 0 and 1");
  CHECK_REFUSED(square_product(1, second, &on_host, first), "on GPUs 1 and 0");
  CHECK_REFUSED(gm_sgedot(kRows, 1, 1, first, 1, first, 1, second), "on GPUs 0 and 1");
  CHECK_EQUAL(on_host, 3);
}

TEST(arrays_on_two_gpus_are_refused) { run_child("use_two_gpus"); }

CHILD(use_memory_after_shutdown) {
  load_mock_driver();
  float* const gone = memory_of_mock_gpu(kMockGpuAfterShutdown);
  CHECK_EQUAL(square_product(1, gone, gone, gone + 1), GM_DEVICE_ERROR);
  CHECK_CONTAINS(gm_last_error(), "CUDA has shut down");
  CHECK_EQUAL(gm_copy(gone + 1, gone, sizeof(float)), GM_DEVICE_ERROR);
}

TEST(device_memory_is_refused_after_cuda_has_shut_down) { run_child("use_memory_after_shutdown"); }

}  // namespace
}  // namespace gm::test
