#include <cstdlib>
#include <iostream>

#include "cli/commands.h"
#include "gpumat.h"

namespace gm::cli {
namespace {

struct Setting {
  const char *name, *variable, *unset;
};
constexpr Setting kSettings[] = {
    {"backend", "GPUMAT_BACKEND", "auto"}, {"math", "GPUMAT_MATH", "auto"},
    {"kernel", "GPUMAT_KERNEL", "auto"},   {"log", "GPUMAT_LOG", "0"},
    {"verify", "GPUMAT_VERIFY", "0"},      {"scratch", "GPUMAT_SCRATCH", "a quarter of the GPU"},
};

// Returns whether the library accepts the variable's value.
bool print_setting(const Setting& setting) {
  const char* value = std::getenv(setting.variable);
  std::cout << "  " << setting.name << ": ";
  if (value == nullptr || split(value, ',') == Words{""}) {
    std::cout << setting.unset << '\n';
    return true;
  }
  const bool valid = gm_set_option(setting.name, value) == GM_SUCCESS;
  std::cout << in_quotes(value) << " from " << setting.variable
            << (valid ? "" : text(", which makes every call fail (", gm_last_error(), ")")) << '\n';
  return valid;
}

}  // namespace

bool info(const Words& words) {
  read_only_options(words, {},
                    "Usage: gpumat info\nShows the GPU, cuBLAS and OpenBLAS that the library "
                    "finds, or why one is missing, and its options.\n");
  std::cout << "libgpumat " << gm_version() << '\n' << gm_describe() << "Options:\n";
  bool valid = true;
  for (const Setting& setting : kSettings) valid = print_setting(setting) && valid;
  return valid;
}

}  // namespace gm::cli
