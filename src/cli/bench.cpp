#include <iomanip>
#include <iostream>
#include <set>

#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "cli/suites.h"
#include "harness/device.h"

namespace gm::cli {
namespace {

// Among many shorter measurements some lose by chance. So those that lose are made again, for this
// long, and the second figure stands.
constexpr double kNoisySeconds = 0.1;

std::string introduction() {
  std::string help = R"(Usage: gpumat bench [OPTION]... [SHAPE | SUITE]...
Times the library beside its peers, and measures the error E of each.

A SHAPE is N, MxNxK for gemm, NxK for syrk and herk, or MxN for the others; 2^12 means 4096.
A LIST has commas, or is "all" for names. Every combination of the lists is run.
In a suite, --routine, --type, --trans and --family pick cases, and other lists replace its own.

  gpumat bench --layout row --type s,d 4096 1000x2000x300
  gpumat bench sgemm --max 4096 --csv

Suites:
)";
  for (const Suite& suite : suites()) {
    help += text("  ", std::left, std::setw(10), suite.name, suite.summary, "\n");
  }
  help += "\nFamilies:";
  for (size_t index = 0; index < harness::kFamilyNames.size(); ++index) {
    help += text(index % 8 == 0 ? "\n  " : " ", harness::kFamilyNames[index]);
  }
  return help + "\n";
}

class Bench {
 public:
  Bench(const std::vector<Group>& groups, const Method& method, bool csv)
      : groups_(groups), meter_(method), report_(groups, csv) {
    for (const Group& group : groups) total_ += group.cases.size();
  }

  bool run() {
    for (const Group& group : groups_) {
      std::vector<Measurement> measurements;
      for (const Case& c : group.cases) {
        if (const auto measurement = measure(c, group.seconds))
          measurements.push_back(*measurement);
      }
      if (measurements.size() > 1 && measurements.size() == group.cases.size()) {
        report_.add_mean(group.cases[0], measurements);
      }
    }
    report_.finish();
    return succeeded_;
  }

 private:
  std::optional<Measurement> measure(const Case& c, double seconds) {
    progress_.show(text("[", ++started_, "/", total_, "] ", c.description()));
    try {
      Measurement measurement = meter_.measure(c, seconds);
      if (seconds < kNoisySeconds && seconds > 0 && measurement.is_behind())
        measurement = meter_.measure(c, kNoisySeconds);
      progress_.clear();
      for (const std::string& warning : measurement.warnings) {
        if (warned_.insert(warning).second) std::cerr << "gpumat bench: " << warning << '\n';
      }
      report_.add(c, measurement);
      if (measurement.ours.error > harness::error_bound(c.type, c.terms())) {
        complain(c, text("the result is wrong: E exceeds its bound of ",
                         harness::classical_bound(c.type, c.terms())));
      }
      return measurement;
    } catch (const Failure& failure) {
      complain(c, failure.what());
      return std::nullopt;
    }
  }

  void complain(const Case& c, const std::string& message) {
    progress_.clear();
    std::cerr << "gpumat bench: " << c.description() << ": " << message << '\n';
    succeeded_ = false;
  }

  const std::vector<Group>& groups_;
  Meter meter_;
  Report report_;
  Progress progress_;
  std::set<std::string> warned_;
  size_t started_ = 0, total_ = 0;
  bool succeeded_ = true;
};

}  // namespace

bool bench(const Words& words) {
  Selection selection;
  Method method;
  bool csv = false;
  bool list = false;
  std::vector<Option> options = selection.options();
  options.insert(
      options.end(),
      {{"peers", "LIST", "cublas, openblas, copy+cublas, cublasxt, or none (default all)",
        [&](const std::string& typed) {
          method.peers.clear();
          if (split(typed, ',') != Words{"none"})
            method.peers = parse_choices<Peer>(typed, kPeerNames);
        }},
       {"entries", "N", "entries of the output on which E is measured (default 4096)",
        [&](const std::string& typed) { method.entries = parse_count(typed); }},
       {"list", nullptr, "print the cases as CSV, and run none",
        [&](const std::string&) { list = true; }},
       {"csv", nullptr, "CSV in place of a table", [&](const std::string&) { csv = true; }}});
  Words operands = read_options(words, options, introduction());
  if (operands.empty()) operands = {harness::device::has_gpu() ? "8192" : "1024"};

  const std::vector<Group> groups = selection.groups(operands);
  if (list) {
    list_cases(groups);
    return true;
  }
  method.seed = selection.seed();
  for (const Group& group : groups) {
    const Memory memory = group.cases[0].memory;
    if (memory != Memory::kOrdinary && !harness::device::has_gpu()) {
      fail(GM_NO_BACKEND, name_in(kMemoryNames, memory),
           " memory needs a GPU; `gpumat info` says why there is none");
    }
  }
  require_valid_variables();
  return Bench(groups, method, csv).run();
}

}  // namespace gm::cli
