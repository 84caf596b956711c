// The output of `gpumat bench`: a table or CSV on stdout, a row at a time.
#pragma once
#include "cli/measure.h"
#include "cli/selection.h"

namespace gm::cli {

class Report {
 public:
  // Prints the heading. A table names there, once, the settings that all its cases share.
  Report(const std::vector<Group>& groups, bool csv);

  void add(const Case& c, const Measurement& measurement);
  // A row of geometric means, with the worst errors, over the transposes of one case.
  void add_mean(const Case& c, const std::vector<Measurement>& measurements) const;
  void finish() const;

 private:
  void print(const Words& cells) const;

  bool csv_;
  std::vector<size_t> widths_;  // 0 for a column that is left out
  std::vector<double> ratios_;
};

}  // namespace gm::cli
