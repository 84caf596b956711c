// Starting a program so that it behaves as if the shell had started it.
#pragma once
#include "cli/command_line.h"

namespace gm::cli {

// Replaces this process. If it cannot, it exits with 127 or 126, as a shell does.
[[noreturn]] void become(Words command);

// Runs a program, passes on the signals that are sent to this process, and returns its wait status.
int run_and_wait(const Words& command);

// Ends this process with the same exit status, or by the same signal.
[[noreturn]] void end_like(int wait_status);

}  // namespace gm::cli
