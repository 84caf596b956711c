#include "cli/sweep.h"

#include <algorithm>

#include "cli/choose.h"

namespace gm::cli {
namespace {

using harness::Family;
using harness::Random;

// These keep a call under a tenth of a second: on an H100, and in OpenBLAS.
struct Limits {
  double bytes, flops;
};
constexpr Limits kOnGpu{2e9, 4e12};
constexpr Limits kOnHost{2e8, 1e10};

struct Range {
  double least, most;
};
constexpr Range kAny{1, 20000};
constexpr Range kMillions{20000, 2e7};
constexpr Range kBatch{2, 1e6};
constexpr int64_t kShort = 32;

// The m, n and k of the shapes between the routes, where a wrong choice is likeliest.
constexpr std::array<std::array<Range, 3>, 4> kBorderlands{{
    {{{256, 2048}, {256, 2048}, {256, 2048}}},
    {{{8, 512}, {8, 512}, {4096, 1e6}}},
    {{{2048, 20000}, {2048, 20000}, {1, 256}}},
    {{{1024, 20000}, {16, 128}, {1024, 20000}}},
}};

// Repeats make a choice more likely.
constexpr std::array kRoutines{Routine::kGemm, Routine::kGemm,  Routine::kGemm,  Routine::kGemm,
                               Routine::kGemm, Routine::kGemm,  Routine::kGemm,  Routine::kGemm,
                               Routine::kGemv, Routine::kGemv,  Routine::kHad,   Routine::kSyrk,
                               Routine::kHerk, Routine::kGedot, Routine::kGedotc};
constexpr std::array kThinRoutines{Routine::kGemm, Routine::kGemm, Routine::kGemm, Routine::kGemm,
                                   Routine::kGemm, Routine::kGemv, Routine::kHad,  Routine::kGedot};
constexpr std::array kTypes{Type::kFloat,  Type::kFloat,        Type::kDouble,
                            Type::kDouble, Type::kComplexFloat, Type::kComplexDouble};
constexpr std::array kFamilies{Family::kNormal,   Family::kNormal, Family::kUniform,
                               Family::kPositive, Family::kRelu,   Family::kSparseTenth,
                               Family::kPhi1};

int64_t log_uniform(Random& random, const Range& range) {
  return static_cast<int64_t>(range.least *
                              std::pow((range.most + 1) / range.least, random.uniform()));
}

// What the two series draw alike.
Case with_random_arguments(Random& random) {
  Case c;
  c.layout = any_of<Layout>(random, kLayoutNames);
  c.triangle = any_of<Triangle>(random, kTriangleNames);
  c.transposes = any_of<Transposes>(random, kTransposesNames);
  c.padding = one_of(random, std::array{0, 0, 0, 0, 1, 3});
  c.beta = static_cast<double>(random.below(2));
  return c;
}

void draw_sizes(Random& random, Case& c) {
  const bool has_k = c.is_product() && c.routine != Routine::kGemv;
  std::array ranges{kAny, kAny, kAny};
  c.batch = 1;
  const int64_t kind = random.below(8);
  if (kind < 3 && has_k) {
    ranges = one_of(random, kBorderlands);
    if (random.below(2) == 0) std::swap(ranges[0], ranges[1]);
  } else if (kind == 3) {
    ranges[random.below(has_k ? 3 : 2)] = kMillions;
  } else if (kind == 4) {
    c.batch = log_uniform(random, kBatch);
  }
  c.m = log_uniform(random, ranges[0]);
  c.n = log_uniform(random, ranges[1]);
  c.k = log_uniform(random, ranges[2]);
  c = without_unused_arguments(c);
}

// Draws all sizes but one, and returns that one.
int64_t Case::*draw_thin_sizes(Random& random, Case& c) {
  if (c.routine != Routine::kGemm) {
    c.n = log_uniform(random, {1, kMillions.most});
    return &Case::m;
  }
  std::array sizes{&Case::m, &Case::n, &Case::k};
  for (const auto size : sizes) c.*size = 1 + random.below(kShort);
  std::swap(sizes[0], sizes[random.below(3)]);
  std::swap(sizes[1], sizes[1 + random.below(2)]);
  const int64_t kind = random.below(8);
  if (kind == 0) return &Case::batch;
  if (kind >= 4) {
    c.*sizes[1] = log_uniform(random, {kShort + 1, 1e6});
    c.*sizes[2] = 1 + random.below(kShort / 2);
  }
  return sizes[0];
}

// Padding between short columns is a different workload: it moves with them.
bool has_short_runs(const Case& c) {
  const auto arrays = c.storage();
  return std::any_of(arrays.begin(), arrays.end(), [](const Storage& array) {
    return (array.contiguous_rows ? array.cols : array.rows) < 2 * kShort && array.elements > 1e6;
  });
}

}  // namespace

Case thin_case(uint64_t seed, int64_t index, bool on_host) {
  Random random = Random(seed).at(index);
  Case c = with_random_arguments(random);
  c.routine = one_of(random, kThinRoutines);
  c.type = one_of(random, std::array{Type::kFloat, Type::kDouble});
  int64_t Case::*const long_size = draw_thin_sizes(random, c);
  c = without_unused_arguments(c);
  const double bytes = (on_host ? kOnHost.bytes / 2 : 0x1p28) * (1 + random.uniform());
  const auto bytes_with = [&](int64_t size) {
    c.*long_size = size;
    return c.bytes();
  };
  const double step = bytes_with(2) - bytes_with(1);
  c.*long_size = 2 + static_cast<int64_t>(std::max(0.0, bytes - bytes_with(1)) / step);
  if (has_short_runs(c)) c.padding = 0;
  return c;
}

Case sweep_case(uint64_t seed, int64_t index, bool on_host) {
  const Limits& most = on_host ? kOnHost : kOnGpu;
  Random random = Random(seed).at(index);
  const Routine routine = one_of(random, kRoutines);
  const Type type = one_of(random, kTypes);
  const Family family = one_of(random, kFamilies);
  Case c = with_random_arguments(random);
  c.routine = routine;
  c.type = type;
  c.family = family;
  do {
    draw_sizes(random, c);
  } while (c.flops() > most.flops || c.bytes() > most.bytes);
  return c;
}

}  // namespace gm::cli
