// The gpumat command, as a user runs it. The GPU is hidden, so that the routes are known.
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <sstream>

#include "support/test.h"

namespace gm::test {
namespace {

// What the command prints, given that it exits with `expected_status`. After a success stderr is
// left out, as a busy machine gets progress lines there.
std::string gpumat(const std::string& arguments, int expected_status = 0,
                   const std::string& variables = "") {
  const Doing doing(variables, " gpumat ", arguments);
  const std::string line =
      text("tests=$(dirname \"$(readlink /proc/$PPID/exe)\"); CUDA_VISIBLE_DEVICES= ", variables,
           " \"$tests/../bin/gpumat\" ", expected_status == 0 ? "" : "2>&1 ", arguments);
  FILE* pipe = popen(line.c_str(), "r");
  CHECK(pipe != nullptr);
  std::string output;
  for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;) output += static_cast<char>(letter);
  const int status = pclose(pipe);
  CHECK(WIFEXITED(status) && WEXITSTATUS(status) == expected_status, output);
  return output;
}

int64_t lines_in(const std::string& output) {
  return std::count(output.begin(), output.end(), '\n');
}

TEST(info_says_what_is_missing_and_what_is_set) {
  const std::string output = gpumat("info", 0, "GPUMAT_MATH=native");
  CHECK_CONTAINS(output, "GPU: missing (");
  CHECK_CONTAINS(output, "math: \"native\" from GPUMAT_MATH");
  CHECK_CONTAINS(gpumat("info", 1, "GPUMAT_MATH=fast"), "must be one of: auto, native");
}

TEST(check_counts_its_calls) {
  CHECK_CONTAINS(gpumat("check --count 200 --seed 3"), "PASSED: 200 of 200 calls");
  CHECK_EQUAL(gpumat("check --count 61 --first 5 --jobs 3"), gpumat("check --count 61 --first 5"));
}

TEST(bench_has_a_row_for_each_combination_and_each_mean) {
  const std::string output = gpumat("bench --csv --seconds 0 --type all --trans all 5x2^3x7");
  CHECK_EQUAL(lines_in(output), 1 + 2 * (4 + 1) + 2 * (9 + 1));
  CHECK_CONTAINS(output, "\nzgemm,5x8x7,CT,");
  CHECK_CONTAINS(output, "\nsgemm,5x8x7,NT,1,col,0,0,normal,ordinary,");
  CHECK_CONTAINS(output, "\ndgemm,5x8x7,mean,");
}

// It exits with 1 if the library and the reference read the arrays differently.
TEST(bench_measures_every_routine_in_every_layout) {
  const std::string options = "bench --csv --seconds 0 --layout all --pad 0,3 --trans all ";
  CHECK_EQUAL(lines_in(gpumat(options + "--routine gemv,had,gedot 9x4")), 1 + 4 * (3 + 5 + 1));
  CHECK_EQUAL(lines_in(gpumat(options + "--batch 3 --beta -2 9x4x6")), 1 + 4 * 5);
  CHECK_EQUAL(lines_in(gpumat(options + "--type z --routine gemv,had,gedot,gedotc 9x4")),
              1 + 4 * (4 + 10 + 1 + 1));
  CHECK_EQUAL(lines_in(gpumat(options + "--type c --batch 3 --beta -2 9x4x6")), 1 + 4 * 10);
}

TEST(bench_measures_rank_updates_and_herk_only_where_it_differs) {
  const std::string output = gpumat(
      "bench --csv --seconds 0 --routine syrk,herk --type all --layout all --uplo all --trans all "
      "--beta 2 9x4");
  CHECK_EQUAL(lines_in(output), 1 + (4 + 2) * 4 * 3);
  CHECK_CONTAINS(output, "\nssyrk,9x4,LT,1,row,");
  CHECK_CONTAINS(output, "\nzherk,9x4,UC,1,col,");
  CHECK_CONTAINS(gpumat("bench --routine herk 2x3x4", 2), "herk takes a shape N or NxK");
}

TEST(bench_filters_a_suite) {
  const std::string output =
      gpumat("bench small --csv --seconds 0 --type d --routine gemm --min 16 --max 32");
  CHECK_EQUAL(lines_in(output), 3);
  CHECK_CONTAINS(output, "\ndgemm,16x16x16,");
  CHECK_CONTAINS(output, "\ndgemm,32x32x32,");
}

TEST(a_seed_fixes_the_cases_of_the_sweep) {
  const std::string cases = gpumat("bench sweep --list --cases 200 --seed 5");
  CHECK_EQUAL(lines_in(cases), 1 + 200);
  CHECK(cases == gpumat("bench sweep --list --cases 200 --seed 5"));
  CHECK(cases != gpumat("bench sweep --list --cases 200 --seed 6"));
  for (const char* routine : {"sgemm", "zgemm", "dgemv", "shad", "dsyrk", "herk", "gedotc"})
    CHECK_CONTAINS(cases, text(routine, ","));
}

TEST(the_thin_cases_are_bound_by_memory_and_larger_than_a_cache) {
  const std::string cases = gpumat("bench thin --list --memory device --routine gemm --cases 200");
  std::istringstream lines(cases.substr(cases.find('\n') + 1));
  int count = 0;
  for (std::string line; std::getline(lines, line); ++count) {
    const double element_bytes = line[0] == 's' ? 4 : 8;
    std::replace_if(
        line.begin(), line.end(), [](char c) { return c < '0' || c > '9'; }, ' ');
    std::array<double, 3> sizes{};
    auto& [m, n, k] = sizes;
    double batch = 0;
    double padding = 0;
    double beta = 0;
    std::istringstream(line) >> m >> n >> k >> batch >> padding >> beta;
    const double bytes = element_bytes * batch * (m * k + k * n + (1 + beta) * m * n);
    CHECK(bytes >= 0x1p28 && bytes < 1.1 * 0x1p29);
    std::sort(sizes.begin(), sizes.end());
    CHECK(sizes[0] <= 16 || sizes[1] <= 32);
  }
  CHECK_EQUAL(count, 200);
}

TEST(the_sweep_runs_as_many_cases_as_asked_of_those_that_are_picked) {
  const std::string output =
      gpumat("bench sweep --seconds 0 --entries 16 --cases 60 --max 40 --routine gemm,syrk");
  CHECK_CONTAINS(output, "ratio over 60 cases");
  CHECK_CONTAINS(output, "the 10 lowest:");
  CHECK_CONTAINS(gpumat("bench sweep --family rotated", 2), "leave no case");
}

TEST(case_and_spaces_do_not_matter) {
  CHECK_CONTAINS(gpumat("BENCH --csv --seconds ' 0' --type ' Double ' --trans TN ' 2 X 3x4'"),
                 "\ndgemm,2x3x4,TN,");
}

TEST(mistakes_are_named) {
  CHECK_CONTAINS(gpumat("", 2), "a command is needed");
  CHECK_CONTAINS(gpumat("bench 3x4", 2), "MxNxK, not \"3x4\"");
  CHECK_CONTAINS(gpumat("bench 0", 2), "\"0\" is not a whole number");
  CHECK_CONTAINS(gpumat("bench 2^40", 2), "needs over 2^48 elements");
  CHECK_CONTAINS(gpumat("bench big", 2), "nor a suite: sgemm, dgemm");
  CHECK_CONTAINS(gpumat("bench --type half", 2), "--type: \"half\" is not one of: float, double");
  CHECK_CONTAINS(gpumat("check --count", 2), "\"--count\" needs a value");
  CHECK_CONTAINS(gpumat("check --fast", 2), "\"--fast\" is not an option");
  CHECK_CONTAINS(gpumat("bench --memory device 4", 1), "device memory needs a GPU");
  CHECK_EQUAL(lines_in(gpumat("bench small", 1, "GPUMAT_BACKEND=tpu")), 1);
  CHECK_CONTAINS(gpumat("info >/dev/full", 1), "could not be written");
}

}  // namespace
}  // namespace gm::test
