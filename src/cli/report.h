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
  // Sums up a table: the mean ratio and, after many cases, the rows with the lowest.
  void finish();

 private:
  void print(const Words& cells) const;

  bool csv_;
  std::vector<size_t> widths_;                          // 0 for a column that is left out
  std::vector<std::pair<Case, Measurement>> compared_;  // those that have a peer
};

// The columns of the CSV that say what a case is.
void list_cases(const std::vector<Group>& groups);

}  // namespace gm::cli
