// Runs a piece of a test in a fresh process: for variables, first calls, exits and what is printed.
#pragma once
#include <string>
#include <vector>

#include "support/test.h"

namespace gm::test {

bool add_child(const std::string& name, void (*body)());
// What main() does in that process. Returns its exit status.
int be_child(const std::string& name);

// Runs CHILD(name) with variables such as "GPUMAT_LOG=1" added to this process's. Fails unless it
// exits with 0, and returns what it wrote to stdout and stderr.
std::string run_child(const std::string& name, const std::vector<std::string>& variables = {});

}  // namespace gm::test

#define CHILD(name)                                                                \
  static void child_##name();                                                      \
  static const bool added_child_##name = gm::test::add_child(#name, child_##name); \
  static void child_##name()
