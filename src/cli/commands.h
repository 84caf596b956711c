// Each takes the words after its name, and returns whether it succeeded.
#pragma once
#include "cli/command_line.h"

namespace gm::cli {

bool info(const Words& words);
bool check(const Words& words);
bool bench(const Words& words);
// Never returns: it ends as the program does.
bool run(const Words& words);

}  // namespace gm::cli
