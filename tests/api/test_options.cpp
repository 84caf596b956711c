// Options and their variables, the log and `verify`.
#include <cmath>
#include <cstdio>
#include <thread>

#include "support/case.h"
#include "support/child.h"
#include "support/large.h"

namespace gm::test {
namespace {

gm_status small_product() {
  const std::vector<float> ones(64 * 64, 1);
  std::vector<float> c(ones.size());
  return gm_sgemm(kColumns, kT, kN, 20, 30, 40, 1, ones.data(), 64, ones.data(), 64, 0, c.data(),
                  64);
}

std::string route_of_small_product() {
  CHECK_SUCCESS(small_product());
  return gm_last_route();
}

TEST(case_and_surrounding_spaces_do_not_matter) {
  const Option restore("kernel", "");
  const std::string by_default = route_of_small_product();
  CHECK_SUCCESS(gm_set_option(" Kernel\t", "  LOOP\n"));
  CHECK_EQUAL(route_of_small_product(), "host loop");
  for (const char* unset : {"", "  ", "Auto", static_cast<const char*>(nullptr)}) {
    CHECK_SUCCESS(gm_set_option("kernel", "openblas"));
    CHECK_SUCCESS(gm_set_option("kernel", "loop"));
    CHECK_SUCCESS(gm_set_option("kernel", unset));
    CHECK_EQUAL(route_of_small_product(), by_default);
  }
  for (const char* size : {"2G", " 2 g ", "1.5GiB", "512mb", "4096", "0"}) {
    const Option option("scratch", size);
  }
}

TEST(a_bad_value_lists_the_good_ones_and_changes_nothing) {
  const Option option("kernel", "loop");
  CHECK_REFUSED(gm_set_option("kernel", "fast"),
                "kernel = \"fast\", but it must be one of: auto, ");
  CHECK_CONTAINS(gm_last_error(), "fp16-split");
  CHECK_EQUAL(route_of_small_product(), "host loop");

  CHECK_REFUSED(gm_set_option("backend", "cuda"), "auto, host, gpu, cublas");
  CHECK_REFUSED(gm_set_option("math", "tf32"), "auto, native");
  CHECK_REFUSED(gm_set_option("log", "2"), "log = \"2\"");
  CHECK_REFUSED(gm_set_option("speed", "1"), "backend, math, kernel, log, verify, scratch");
  CHECK_REFUSED(gm_set_option(nullptr, "1"), "name = ");
  for (const char* size : {"-1G", "G", "2X", "2 G G", "nan", "inf", "1e30"}) {
    const Doing doing("scratch=", size);
    CHECK_REFUSED(gm_set_option("scratch", size), "such as 2G");
  }
}

TEST(a_thread_can_decline_the_hosts_work) {
  const float a = 3;
  float c = 1;
  const auto multiply = [&] {
    return gm_sgemm(kColumns, kN, kN, 1, 1, 1, 1, &a, 1, &a, 1, 2, &c, 1);
  };
  const Option backend("backend", "auto");
  CHECK_EQUAL(gm_decline_host_work(7), 0);
  CHECK_EQUAL(multiply(), GM_DECLINED);
  CHECK_EQUAL(c, 1);
  CHECK_CONTAINS(gm_last_error(), "gm_sgemm: small");
  CHECK_EQUAL(std::string(gm_last_route()), "host declined");

  gm_status elsewhere = GM_DECLINED;
  std::thread([&] { elsewhere = multiply(); }).join();
  CHECK_EQUAL(elsewhere, GM_SUCCESS);
  CHECK_EQUAL(gm_decline_host_work(0), 1);
  CHECK_SUCCESS(multiply());
  CHECK_EQUAL(c, 9 + 2 * (9 + 2));
}

TEST(a_typed_value_stays_one_line_of_text) {
  CHECK_REFUSED(gm_set_option("backend", "%s%n\nx"), "\"%s%n?x\"");
  CHECK_REFUSED(gm_set_option("backend", std::string(100000, 'x').c_str()), "backend = \"xxx");
}

CHILD(print_outcome) {
  small_product();
  std::printf("[%s][%s]", gm_last_route(), gm_last_error());
}

TEST(variables_set_options) {
  CHECK_EQUAL(run_child("print_outcome", {"GPUMAT_KERNEL= Loop "}), "[host loop][]");
  CHECK_EQUAL(run_child("print_outcome", {"GPUMAT_BACKEND=HOST", "GPUMAT_KERNEL=openblas",
                                          "GPUMAT_MATH=", "GPUMAT_LOG=0", "GPUMAT_SCRATCH= "}),
              "[host openblas][]");
}

TEST(a_bad_variable_is_named_by_the_call) {
  for (const std::string name : {"BACKEND", "MATH", "KERNEL", "LOG", "VERIFY", "SCRATCH"}) {
    CHECK_CONTAINS(run_child("print_outcome", {"GPUMAT_" + name + "=bad"}),
                   "[][gm_sgemm: GPUMAT_" + name + " = \"bad\", but it must be");
  }
}

CHILD(replace_a_bad_variable) {
  CHECK_REFUSED(small_product(), "GPUMAT_BACKEND");
  CHECK_REFUSED(small_product(), "GPUMAT_BACKEND");
  CHECK_SUCCESS(gm_set_option("backend", "host"));
  CHECK_SUCCESS(small_product());
}

TEST(an_option_replaces_its_variable) {
  run_child("replace_a_bad_variable", {"GPUMAT_BACKEND=bad"});
}

// Without CUDA and options, small products skip the routing.
CHILD(compare_routes_of_small_products) {
  const auto routes = [] {
    std::string all;
    const std::vector<Complex<float>> in(200 * 200, 1);
    std::vector<Complex<float>> out(in.size());
    for (const int64_t m : {1, 4, 5, 64, 65, 127, 128}) {
      for (const int64_t k : {1, 4, 8, 9, 127}) {
        for (const int64_t n : {int64_t{1}, m}) {
          CHECK_SUCCESS(gemm<float>(kColumns, kN, kN, m, n, k, 1, &in[0].re, m, &in[0].re, k, 0,
                                    &out[0].re, m));
          all += last_kernel() + " ";
          CHECK_SUCCESS(gemm<Complex<float>>(kColumns, kN, kN, m, n, k, 1, in.data(), m, in.data(),
                                             k, 0, out.data(), m));
          all += last_kernel() + " ";
        }
      }
    }
    return all;
  };
  const std::string unrouted = routes();
  const Option backend("backend", "auto");
  CHECK_EQUAL(routes(), unrouted);
}

TEST(naming_the_default_backend_changes_no_route) { run_child("compare_routes_of_small_products"); }

CHILD(one_call) { CHECK_SUCCESS(small_product()); }

TEST(the_log_has_one_line_for_a_call_and_only_if_asked) {
  CHECK_EQUAL(run_child("one_call"), "");
  const std::string log = run_child("one_call", {"GPUMAT_LOG=1", "GPUMAT_BACKEND=host"});
  CHECK_EQUAL(log.find('\n'), log.size() - 1);
  for (const char* part :
       {"gm_sgemm", "TN m=20 n=30 k=40", "a=ordinary", "-> host ", "(backend=host)"}) {
    CHECK_CONTAINS(log, part);
  }
}

TEST_ALL_TYPES_ON_EVERY_ROUTE(verify_accepts_right_results) {
  const Option verify("verify", "1");
  for (const Memory memory : {Memory::kOrdinary, nearest_memory()}) {
    for (const Routine routine : {Routine::kGemm, Routine::kBatch, Routine::kGemv, Routine::kHad,
                                  Routine::kSyrk, Routine::kHerk}) {
      Case call{routine, kTypeOf<T>, 37, 21, 130, 1, kRows, kC, kN, {0.7, 0.2}, {-1.3, 0.4}};
      if (routine == Routine::kGemv) call.n = 1;
      if (routine == Routine::kBatch) call.batch = 3;
      if (is_rank_update(routine)) call.n = call.m;
      call.c = {memory, 1, 3, 5, false, -2};
      check_against_openblas(call.in(memory));
    }
    check_against_openblas(Case{Routine::kGedotc, kTypeOf<T>, 37, 21}.in(memory));
    check_against_openblas(
        Case{Routine::kHerk, kTypeOf<T>, 9, 9, 0, 1, kRows, kN, kN, 1, 2}.in(memory));
  }
}

TEST_ALL_TYPES(verify_accepts_every_family) {
  const Option verify("verify", "1");
  LargeProduct<T> product(nearest_memory(), 50, 40, 200);
  for (size_t family = 0; family < harness::kFamilyNames.size(); ++family) {
    const Doing doing("family ", harness::kFamilyNames[family]);
    product.fill(static_cast<Family>(family));
    product.run();
    product.set_a(3, 4, family % 2 == 0 ? INFINITY : NAN);
    product.run();
  }
}

// An overlap that the checks cannot see makes the second product read the first one's result.
TEST(verify_reports_a_wrong_entry) {
  const Option verify("verify", "1");
  const Option kernel("kernel", "loop");
  std::vector<double> array{0, 1, 1, 0};
  const double ten = 10;
  CHECK_EQUAL(gm_dgemm_batch_strided(kColumns, kN, kN, 1, 1, 1, 1, &array[1], 1, 1, &ten, 1, 0, 0,
                                     &array[2], 1, 1, 2),
              GM_VERIFY_FAILED);
  CHECK_CONTAINS(gm_last_error(), "[1] is 100, but the host computes 10");
}

TEST_EACH_TYPE(native_math_runs_no_scheme) {
  require_gpu();
  const Option math("math", "native");
  LargeProduct<T> product(Memory::kDevice, 4096, 4096, 4096);
  product.fill(Family::kNormal);
  for (const std::string& kernel : schemes_and_default<T>()) {
    const Option option("kernel", kernel);
    product.run();
    CHECK(!is_scheme(last_kernel()), gm_last_route());
    CHECK_EQUAL(last_certificate().tiles, 0);
  }
}

}  // namespace
}  // namespace gm::test
