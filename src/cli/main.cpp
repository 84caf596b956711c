// The gpumat command.
#include <array>
#include <iostream>

#include "cli/commands.h"
#include "gpumat.h"

namespace gm::cli {
namespace {

enum ExitStatus : uint8_t { kSucceeded, kFailed, kMisused };

constexpr const char* kHelp = R"(Usage: gpumat COMMAND [OPTION]...
Examines libgpumat on this machine, or runs a program with it.

Commands:
  info    show the GPU, cuBLAS, OpenBLAS and options, or why one is missing
  check   validate random calls against OpenBLAS
  bench   time the library beside cuBLAS and OpenBLAS, and measure its error
  run     start a program with the drop-in BLAS, so that its large products use the GPU

`gpumat COMMAND --help` lists a command's options. `gpumat --version` gives the library's version.
The exit status is 0 on success, 1 on a failure or a wrong result, and 2 on a bad command line.
)";

// `name` becomes the command's name in messages.
bool run_command(const Words& words, std::string& name) {
  if (words.empty()) throw UsageError("a command is needed: info, check, bench or run");
  const std::string first = joined(split(words[0], ','), ",");
  if (first == "--help" || first == "-h" || first == "help") throw HelpRequest(kHelp);
  if (first == "--version") throw HelpRequest(text("gpumat ", gm_version(), "\n"));
  const Words names{"info", "check", "bench", "run"};
  const size_t command = parse_choice(words[0], names);
  name += " " + names[command];
  return std::array{info, check, bench, run}[command]({words.begin() + 1, words.end()});
}

ExitStatus exit_status(const Words& words) {
  std::string name = "gpumat";
  bool succeeded = true;
  try {
    succeeded = run_command(words, name);
  } catch (const HelpRequest& help) {
    std::cout << help.what();
  } catch (const UsageError& error) {
    std::cerr << name << ": " << error.what() << "\nSee `" << name << " --help`.\n";
    return kMisused;
  } catch (const std::exception& error) {
    std::cerr << name << ": " << error.what() << '\n';
    return kFailed;
  }
  if (!std::cout.flush()) std::cerr << name << ": the output could not be written\n";
  return succeeded && std::cout ? kSucceeded : kFailed;
}

}  // namespace
}  // namespace gm::cli

int main(int argc, char** argv) { return gm::cli::exit_status({argv + 1, argv + argc}); }
