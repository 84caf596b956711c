// Named sets of benchmarks.
#pragma once
#include "cli/command_line.h"
#include "cli/sweep.h"

namespace gm::cli {

struct Suite {
  const char* name;
  const char* summary;
  Words lines;          // each holds the options and shapes of one `gpumat bench`
  Draw draw = nullptr;  // in place of lines
};

const std::vector<Suite>& suites();
const Suite& find_suite(const std::string& typed);

}  // namespace gm::cli
