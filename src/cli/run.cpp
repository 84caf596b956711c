#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "cli/child_process.h"
#include "cli/commands.h"
#include "cli/ranks.h"
#include "cli/tally_file.h"
#include "dropin/panel.h"
#include "dropin/tally.h"
#include "gpumat.h"

namespace gm::cli {
namespace {

constexpr const char* kIntroduction = R"(Usage: gpumat run [OPTION]... [--] PROGRAM [ARGUMENT]...
Runs a program with the drop-in BLAS, which sends its large gemm, syrk and herk calls to the GPU.
The exit status is the program's, or 127 if it is not found and 126 if it cannot be run.
Under MPI, use `mpirun gpumat run -- PROGRAM`: the ranks of a machine share out its GPUs.
)";

void put_first_in(const char* variable, const std::string& entry) {
  const char* others = std::getenv(variable);
  const bool alone = others == nullptr || others[0] == '\0';
  setenv(variable, (alone ? entry : text(entry, ":", others)).c_str(), 1);
}

// The drop-in lies beside the libgpumat that this command uses.
void preload_dropin() {
  Dl_info library{};
  dladdr(gm_version(), &library);
  const auto folder = std::filesystem::canonical(library.dli_fname).parent_path();
  const auto dropin = folder / "libgpumat_blas.so";
  if (!std::filesystem::exists(dropin)) {
    throw std::runtime_error(text(in_quotes(dropin), " is missing; `make install` puts it there"));
  }
  if (folder.string().find(' ') == std::string::npos) {
    put_first_in("LD_PRELOAD", dropin);
  } else {  // LD_PRELOAD is split at spaces
    put_first_in("LD_LIBRARY_PATH", folder);
    put_first_in("LD_PRELOAD", dropin.filename());
  }
}

// BLAS has no way to report a bad variable, or that GPUMAT_BACKEND=gpu finds no GPU. So a trivial
// call looks for both now.
void check_options() {
  if (gm_set_option("log", std::getenv("GPUMAT_LOG")) == GM_SUCCESS) gm_set_option("log", "0");
  float c = 0;
  if (gm_sgemm(GM_COL_MAJOR, GM_NO_TRANS, GM_NO_TRANS, 1, 1, 0, 0, nullptr, 1, nullptr, 1, 0, &c,
               1) != GM_SUCCESS) {
    const std::string error = gm_last_error();
    throw std::runtime_error(error.substr(error.find(' ') + 1));  // without the routine's name
  }
}

void set_panel(const std::string& typed) {
  const int64_t width = parse_count(typed);
  if (width > dropin::kWidestPanel) {
    throw UsageError(text(in_quotes(typed), " is more than ", dropin::kWidestPanel));
  }
  setenv(dropin::kPanelVariable, text(width).c_str(), 1);
}

int run_and_report(const Words& command) {
  const TallyFile tally;
  setenv(dropin::kTallyVariable, tally.path().c_str(), 1);
  const int status = run_and_wait(command);
  std::cerr << tally.report();
  return status;
}

}  // namespace

bool run(const Words& words) {
  bool report = false;
  bool all_gpus = false;
  const std::string panel_help =
      text("the k of the products that ScaLAPACK makes (default ", dropin::kDefaultPanel, ")");
  const Words command = read_options(
      words,
      {{"report", nullptr, "at the end, print the calls and flops on the GPU and the host, and why",
        [&](const std::string&) { report = true; }},
       {"panel", "N", panel_help.c_str(), set_panel},
       {"all-gpus", nullptr, "leave every GPU visible to an MPI rank, for one that picks its own",
        [&](const std::string&) { all_gpus = true; }}},
      kIntroduction, OperandRule::kEndOptions);
  if (command.empty())
    throw UsageError("a program is needed, as in `gpumat run -- python3 job.py`");
  preload_dropin();
  if (!all_gpus) take_gpu_of_rank();
  check_options();
  if (report) end_like(run_and_report(command));
  become(command);
}

}  // namespace gm::cli
