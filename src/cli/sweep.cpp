#include "cli/sweep.h"

#include <algorithm>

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
constexpr std::array kTypes{Type::kFloat,  Type::kFloat,        Type::kDouble,
                            Type::kDouble, Type::kComplexFloat, Type::kComplexDouble};
constexpr std::array kFamilies{Family::kNormal,   Family::kNormal, Family::kUniform,
                               Family::kPositive, Family::kRelu,   Family::kSparseTenth,
                               Family::kPhi1};

template <class Choices>
auto one_of(Random& random, const Choices& choices) {
  return choices[random.below(choices.size())];
}

int64_t log_uniform(Random& random, const Range& range) {
  return static_cast<int64_t>(range.least *
                              std::pow((range.most + 1) / range.least, random.uniform()));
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

}  // namespace

Case sweep_case(uint64_t seed, int64_t index, bool on_host) {
  const Limits& most = on_host ? kOnHost : kOnGpu;
  Random random = Random(seed).at(index);
  Case c;
  c.routine = one_of(random, kRoutines);
  c.type = one_of(random, kTypes);
  c.family = one_of(random, kFamilies);
  c.layout = static_cast<Layout>(random.below(kLayoutNames.size()));
  c.triangle = static_cast<Triangle>(random.below(kTriangleNames.size()));
  c.transposes = static_cast<Transposes>(random.below(kTransposesNames.size()));
  c.padding = one_of(random, std::array{0, 0, 0, 0, 1, 3});
  c.beta = static_cast<double>(random.below(2));
  do {
    draw_sizes(random, c);
  } while (c.flops() > most.flops || c.bytes() > most.bytes);
  return c;
}

}  // namespace gm::cli
