// Tests that measure or use up the GPU's free memory, and so need it to themselves.
#include "support/child.h"
#include "support/constant.h"
#include "support/large.h"

namespace gm::test {
namespace {

constexpr int64_t kMiB = 1 << 20;

int64_t free_bytes() { return static_cast<int64_t>(harness::device::free_bytes()); }

SLOW_TEST(scratch_stays_within_its_cap_and_is_given_back) {
  require_hopper();
  constexpr int64_t kGranularity = 32 * kMiB;  // of CUDA's memory pools
  LargeProduct<double> product(Memory::kDevice, 16384, 16384, 16384);
  product.fill(Family::kNormal);
  const Option scratch("scratch", "2G");
  product.run();  // loads the kernels
  CHECK_SUCCESS(gm_release_memory());
  const int64_t before = free_bytes();
  product.run();
  CHECK(is_scheme(last_kernel()), gm_last_route());
  CHECK_SUCCESS(gm_synchronize());
  CHECK(before - free_bytes() <= 2048 * kMiB + kGranularity, before - free_bytes(), " bytes");
  CHECK_SUCCESS(gm_release_memory());
  CHECK(before - free_bytes() <= kGranularity, before - free_bytes(), " bytes");
  const double error = product.error(product.reference());
  CHECK(error <= kErrorOnNormalData, "E = ", error);
}

SLOW_TEST(calls_finish_on_a_full_gpu) {
  require_gpu();
  constexpr int64_t kSize = 8192;
  LargeProduct<double> on_device(Memory::kDevice, 4096, 4096, 4096);
  on_device.fill(Family::kNormal);
  on_device.run();  // loads the kernels
  on_device.fill(Family::kNormal, 2);
  const auto exact = on_device.reference();
  const Constant<double> ones(Memory::kOrdinary, kSize * kSize, 1);
  const Constant<double> c(Memory::kOrdinary, kSize * kSize, 1);
  CHECK_SUCCESS(gm_release_memory());
  {
    const harness::Buffer ballast(Memory::kDevice, free_bytes() - 64 * kMiB);
    CHECK_SUCCESS(square_product<double>(kSize, ones.data(), ones.data(), c.data(), 2));
    c.check_all(kSize + 2);
    on_device.multiply();
    CHECK_SUCCESS(gm_synchronize());
  }
  const double error = on_device.error(exact);
  CHECK(error <= kErrorOnNormalData, "E = ", error, " on ", gm_last_route());
}

// Not even the kernels or cuBLAS have been loaded.
CHILD(make_first_calls_on_a_full_gpu) {
  constexpr int64_t kSize = 2048;
  const Constant<double> ones(Memory::kDevice, kSize * kSize, 1);
  const Constant<double> c(Memory::kDevice, kSize * kSize, 0);
  {
    const harness::Buffer ballast(Memory::kDevice, free_bytes() - 8 * kMiB);
    check_product_of_ones<double>(Memory::kOrdinary, kSize);
    for (const int64_t size : {int64_t{500}, kSize}) {
      const gm_status outcome = square_product(size, ones.data(), ones.data(), c.data());
      CHECK(outcome == GM_SUCCESS || outcome == GM_OUT_OF_MEMORY, gm_last_error());
      if (outcome == GM_SUCCESS) c.check(0, size * size, static_cast<double>(size));
    }
  }
  check_product_of_ones<double>(Memory::kDevice, 500);
  CHECK_CONTAINS(gm_last_route(), "gpu ");
}

SLOW_TEST(a_first_call_on_a_full_gpu_does_no_lasting_harm) {
  require_gpu();
  run_child("make_first_calls_on_a_full_gpu");
}

}  // namespace
}  // namespace gm::test
