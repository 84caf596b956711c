#include "cli/report.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>

namespace gm::cli {
namespace {

struct Column {
  const char* name;
  size_t width;  // the least
  bool is_number;
};

// The case's columns come first, in the order of case_cells().
constexpr std::array<Column, 23> kColumns{{
    {"routine", 0, false}, {"shape", 0, false},  {"trans", 0, false},  {"batch", 0, true},
    {"layout", 0, false},  {"pad", 0, true},     {"beta", 0, true},    {"family", 0, false},
    {"memory", 0, false},  {"kernel", 0, false}, {"ms", 9, true},      {"TFLOP/s", 0, true},
    {"GB/s", 6, true},     {"peer", 8, false},   {"peer_ms", 9, true}, {"ratio", 0, true},
    {"copy%", 0, true},    {"E", 7, true},       {"peer_E", 7, true},  {"tiles", 6, true},
    {"refused", 0, true},  {"moduli", 0, true},  {"route", 0, false},
}};
constexpr size_t kTransposesColumn = 2;
constexpr size_t kPeerColumn = 13;

// With at least that many significant digits, and no exponent unless it is huge.
std::string figure(double value, int digits) {
  constexpr double kHuge = 1e7;
  if (value == 0 || !(value < kHuge)) return text(std::setprecision(2), value);
  const int decimals = digits - 1 - static_cast<int>(std::floor(std::log10(value)));
  return text(std::fixed, std::setprecision(std::clamp(decimals, 0, 2 * digits - 1)), value);
}

Words case_cells(const Case& c) {
  return {c.routine_name(),
          c.shape_name(),
          c.transposes_name(),
          text(c.batch),
          name_in(kLayoutNames, c.layout),
          text(c.padding),
          text(c.beta.re),
          harness::family_name(c.family),
          name_in(kMemoryNames, c.memory),
          c.kernel};
}

Words row(const Case& c, const Measurement& m) {
  Words cells = case_cells(c);
  const auto add = [&cells](bool known, const std::string& cell) {
    cells.push_back(known ? cell : "");
  };
  const Score peer = m.best_peer.value_or(Score{});
  const bool has_peer = m.best_peer.has_value();
  const double bytes_per_second = c.bytes() / m.ours.seconds;
  add(true, figure(m.ours.seconds * 1e3, 4));
  add(true, figure(c.flops() / m.ours.seconds / 1e12, 3));
  add(true, figure(bytes_per_second / 1e9, 3));
  add(has_peer, peer.name);
  add(has_peer, figure(peer.seconds * 1e3, 4));
  add(has_peer, figure(m.ratio(), 3));
  add(m.copy_bytes_per_second.has_value(),
      figure(100 * bytes_per_second / m.copy_bytes_per_second.value_or(1), 3));
  add(true, figure(m.ours.error, 2));
  add(has_peer, figure(peer.error, 2));
  add(m.certificate.tiles > 0, text(m.certificate.tiles));
  add(m.certificate.tiles > 0, text(m.certificate.refused));
  add(m.certificate.moduli > 0, text(m.certificate.moduli));
  add(true, m.ours.name);
  return cells;
}

double geometric_mean(const std::vector<double>& values) {
  double logarithms = 0;
  for (const double value : values) logarithms += std::log(value);
  return std::exp(logarithms / static_cast<double>(values.size()));
}

Score mean_score(const std::vector<Score>& scores) {
  Score mean = scores[0];
  std::vector<double> seconds;
  for (const Score& score : scores) {
    seconds.push_back(score.seconds);
    mean.error = std::max(mean.error, score.error);
    if (score.name != mean.name) mean.name = "mixed";
  }
  mean.seconds = geometric_mean(seconds);
  return mean;
}

}  // namespace

Report::Report(const std::vector<Group>& groups, bool csv) : csv_(csv) {
  Words names;
  for (const Column& column : kColumns) {
    names.emplace_back(column.name);
    widths_.push_back(std::max(column.width, names.back().size()));
  }
  const Words first = case_cells(groups[0].cases[0]);
  std::vector<bool> varies(first.size());
  for (const Group& group : groups) {
    for (const Case& c : group.cases) {
      const Words cells = case_cells(c);
      for (size_t column = 0; column < cells.size(); ++column) {
        widths_[column] = std::max(widths_[column], cells[column].size());
        if (cells[column] != first[column]) varies[column] = true;
      }
      if (!harness::is_on_gpu(c.memory)) widths_[kPeerColumn] = sizeof("copy+cublas") - 1;
    }
  }
  if (!csv_) {
    Words shared;
    for (size_t column = kTransposesColumn; column < first.size(); ++column) {
      if (varies[column]) continue;
      widths_[column] = 0;
      if (!first[column].empty()) shared.push_back(text(names[column], " ", first[column]));
    }
    std::cout << joined(shared, ", ") << '\n';
  }
  print(names);
}

// No cell holds a user's text, a comma or a quote, so CSV needs no quoting.
void Report::print(const Words& cells) const {
  std::string line;
  for (size_t column = 0; column < cells.size(); ++column) {
    if (csv_) {
      line += text(column == 0 ? "" : ",", cells[column]);
    } else if (widths_[column] > 0) {
      line += text(kColumns[column].is_number ? std::right : std::left,
                   std::setw(static_cast<int>(widths_[column])),
                   cells[column].empty() ? "-" : cells[column], "  ");
    }
  }
  line.erase(line.find_last_not_of(' ') + 1);
  std::cout << line << '\n' << std::flush;
}

void Report::add(const Case& c, const Measurement& measurement) {
  print(row(c, measurement));
  if (measurement.best_peer) compared_.emplace_back(c, measurement);
}

void Report::add_mean(const Case& c, const std::vector<Measurement>& measurements) const {
  std::vector<Score> ours;
  std::vector<Score> peers;
  for (const Measurement& each : measurements) {
    ours.push_back(each.ours);
    if (each.best_peer) peers.push_back(*each.best_peer);
  }
  Measurement mean;
  mean.ours = mean_score(ours);
  if (peers.size() == ours.size()) mean.best_peer = mean_score(peers);
  mean.copy_bytes_per_second = measurements[0].copy_bytes_per_second;
  Words cells = row(c, mean);
  cells[kTransposesColumn] = "mean";
  print(cells);
}

void Report::finish() {
  if (csv_ || compared_.size() < 2) return;
  std::sort(compared_.begin(), compared_.end(),
            [](const auto& x, const auto& y) { return x.second.ratio() < y.second.ratio(); });
  std::vector<double> ratios;
  int64_t behind = 0;
  for (const auto& [c, measurement] : compared_) {
    ratios.push_back(measurement.ratio());
    behind += measurement.is_behind() ? 1 : 0;
  }
  std::cout << "ratio over " << ratios.size() << " cases: geometric mean "
            << figure(geometric_mean(ratios), 3) << ", lowest " << figure(ratios[0], 3) << "; "
            << behind << " behind a peer by over 3% and 1 us\n";
  constexpr size_t kWorst = 10;
  if (compared_.size() < 5 * kWorst) return;
  std::cout << "the " << kWorst << " lowest:\n";
  for (size_t index = 0; index < kWorst; ++index)
    print(row(compared_[index].first, compared_[index].second));
}

void list_cases(const std::vector<Group>& groups) {
  Words names = case_cells(groups[0].cases[0]);
  for (size_t column = 0; column < names.size(); ++column) names[column] = kColumns[column].name;
  std::cout << joined(names, ",") << '\n';
  for (const Group& group : groups) {
    for (const Case& c : group.cases) std::cout << joined(case_cells(c), ",") << '\n';
  }
}

}  // namespace gm::cli
