// Which cases `gpumat bench` runs: every combination of some lists, or a filtered suite.
#pragma once
#include <optional>

#include "cli/case.h"
#include "cli/suites.h"

namespace gm::cli {

// Cases that differ only in their transposes.
struct Group {
  std::vector<Case> cases;
  double seconds;  // for each case
};

class Selection {
 public:
  // They fill in this selection.
  std::vector<Option> options();
  // Each word is a shape or the name of a suite.
  std::vector<Group> groups(const Words& words) const;
  uint64_t seed() const { return seed_; }

 private:
  std::vector<Case> varied(std::vector<Case> cases) const;
  std::vector<Group> groups_of_sweep(Draw draw) const;
  std::vector<Group> groups_of_shape(const std::string& shape) const;
  std::vector<Group> groups_of_suite(const Suite& chosen) const;
  bool admits(const Case& c) const;
  bool admits_size(const Case& c) const;

  // An empty list was not given.
  std::vector<Routine> routines_;
  std::vector<Type> types_;
  std::vector<Transposes> transposes_;
  std::vector<harness::Family> families_;
  std::vector<Memory> memories_;
  std::vector<Layout> layouts_;
  std::vector<Triangle> triangles_;
  std::vector<int64_t> paddings_, batches_;
  std::vector<Complex<double>> betas_;
  Words kernels_;
  std::optional<double> seconds_;
  int64_t smallest_ = 1, largest_ = INT64_MAX;
  int64_t sweep_cases_ = 300;
  uint64_t seed_ = 1;
};

}  // namespace gm::cli
