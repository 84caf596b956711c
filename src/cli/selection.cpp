#include "cli/selection.h"

#include <algorithm>

#include "harness/buffer.h"
#include "harness/device.h"

namespace gm::cli {
namespace {

constexpr double kDefaultSeconds = 1;
constexpr double kSweepSeconds = 0.02;

template <class Parse>
auto parse_each(const std::string& typed, Parse parse) {
  std::vector<decltype(parse(typed))> values;
  for (const std::string& word : split(typed, ',')) values.push_back(parse(word));
  return values;
}

template <class Enum, class Names>
auto choices(std::vector<Enum>& list, const Names& names, Enum first = {}) {
  return [&list, &names, first](const std::string& typed) {
    list = parse_choices(typed, names, first);
  };
}

auto counts(std::vector<int64_t>& list, int64_t least) {
  return [&list, least](const std::string& typed) {
    list = parse_each(typed, [least](const std::string& word) { return parse_count(word, least); });
  };
}

// BLAS's letters are understood too, and some routines have only one transpose.
std::string with_full_names(const std::string& typed, const Words& brief, const Words& full) {
  Words words = split(typed, ',');
  for (size_t index = 0; index < brief.size(); ++index) {
    std::replace(words.begin(), words.end(), brief[index], full[index]);
  }
  return joined(words, ",");
}

// Replaces each case by one for each value, if there are any.
template <class Value>
void vary(std::vector<Case>& cases, Value Case::*member, const std::vector<Value>& values) {
  if (values.empty()) return;
  std::vector<Case> varied;
  for (const Case& c : cases) {
    for (const Value& value : values) varied.emplace_back(c).*member = value;
  }
  cases = std::move(varied);
}

template <class Value>
bool allows(const std::vector<Value>& list, Value value) {
  return list.empty() || std::find(list.begin(), list.end(), value) != list.end();
}

void set_sizes(Case& c, const std::string& shape) {
  const size_t needed = c.routine == Routine::kGemm ? 3 : 2;
  Words sizes = split(shape, 'x');
  if (sizes.size() == 1) sizes.resize(needed, std::string(sizes[0]));
  if (sizes.size() != needed) {
    const char* pair = c.is_rank_update() ? "NxK" : "MxN";
    throw UsageError(text(name_in(kRoutineNames, c.routine), " takes a shape N or ",
                          needed == 3 ? "MxNxK" : pair, ", not ", in_quotes(shape)));
  }
  if (c.is_rank_update()) sizes.insert(sizes.begin(), std::string(sizes[0]));
  c.m = parse_count(sizes[0]);
  c.n = parse_count(sizes[1]);
  c.k = sizes.size() == 3 ? parse_count(sizes[2]) : 1;
  // This also keeps every count of elements or bytes within 64 bits.
  const auto area = [&c](int64_t rows, int64_t cols) {
    const auto padding = static_cast<double>(c.padding);
    return (static_cast<double>(rows) + padding) * static_cast<double>(cols) +
           padding * static_cast<double>(rows);
  };
  const double elements = std::max({area(c.m, c.n), area(c.m, c.k), area(c.k, c.n)});
  if (elements * static_cast<double>(c.batch) > 0x1p48) {
    throw UsageError(text("the shape ", in_quotes(shape), " needs over 2^48 elements"));
  }
}

}  // namespace

std::vector<Option> Selection::options() {
  return {
      {"routine", "LIST", "gemm (default), gemv, had, gedot, gedotc, syrk, herk",
       choices(routines_, kRoutineNames)},
      {"type", "LIST", "float (default), double, complex-float, complex-double; or s, d, c, z",
       [this](const std::string& typed) {
         choices(types_, kTypeNames)(
             with_full_names(typed, {"s", "d", "c", "z"}, {kTypeNames.begin(), kTypeNames.end()}));
       }},
      {"trans", "LIST", "nn (default) or another pair of n, t, c; one letter for gemv, syrk, herk",
       [this](const std::string& typed) {
         choices(transposes_,
                 kTransposesNames)(with_full_names(typed, {"n", "t", "c"}, {"nn", "tn", "cn"}));
       }},
      {"family", "LIST", "the data: normal (default) or another of those above",
       choices(families_, harness::kFamilyNames)},
      {"memory", "LIST", "device (default with a GPU), ordinary, pinned, managed",
       choices(memories_, kMemoryNames, Memory::kOrdinary)},
      {"layout", "LIST", "col (default), row", choices(layouts_, kLayoutNames)},
      {"uplo", "LIST", "lower (default), upper, for syrk and herk",
       choices(triangles_, kTriangleNames)},
      {"pad", "LIST", "elements added to each leading dimension (default 0)", counts(paddings_, 0)},
      {"batch", "LIST", "products in a strided batch, for gemm (default 1)", counts(batches_, 1)},
      {"beta", "LIST", "beta (default 0); alpha is 1",
       [this](const std::string& typed) {
         const std::vector<double> reals = parse_each(typed, parse_number);
         betas_.assign(reals.begin(), reals.end());
       }},
      {"kernel", "LIST", "force these kernels in turn, as GPUMAT_KERNEL does; auto forces none",
       [this](const std::string& typed) {
         const Words names = kernel_names();
         kernels_.clear();
         for (const auto index : parse_choices<size_t>(typed, names)) {
           kernels_.push_back(names[index]);
         }
       }},
      {"min", "N", "leave out cases whose largest size is below N",
       [this](const std::string& typed) { smallest_ = parse_count(typed); }},
      {"max", "N", "leave out cases whose largest size is above N",
       [this](const std::string& typed) { largest_ = parse_count(typed); }},
      {"seconds", "S", "time for the calls of one case (default 1); 0 times a single call",
       [this](const std::string& typed) { seconds_ = parse_seconds(typed); }},
      {"cases", "N", "random cases in sweep and thin (default 300)",
       [this](const std::string& typed) { sweep_cases_ = parse_count(typed); }},
      {"seed", "N", "of the data, and of the random cases (default 1)",
       [this](const std::string& typed) { seed_ = parse_count(typed, 0); }},
  };
}

// With each value of the lists that replace a suite's own.
std::vector<Case> Selection::varied(std::vector<Case> cases) const {
  // Asking for a GPU loads the driver, which makes small calls on ordinary memory slower.
  const auto usual = [] {
    return harness::device::has_gpu() ? Memory::kDevice : Memory::kOrdinary;
  };
  vary(cases, &Case::memory, memories_.empty() ? std::vector{usual()} : memories_);
  vary(cases, &Case::batch, batches_);
  vary(cases, &Case::layout, layouts_);
  vary(cases, &Case::triangle, triangles_);
  vary(cases, &Case::padding, paddings_);
  vary(cases, &Case::beta, betas_);
  vary(cases, &Case::kernel, kernels_);
  return cases;
}

std::vector<Group> Selection::groups_of_sweep(Draw draw) const {
  constexpr int64_t kMostRejections = 100000;
  const bool on_host = !harness::is_on_gpu(varied({Case{}}).front().memory);
  std::vector<Group> groups;
  for (int64_t index = 0, found = 0, rejected = 0;
       found < sweep_cases_ && rejected < kMostRejections; ++index) {
    const Case drawn = draw(seed_, index, on_host);
    rejected = admits(drawn) && admits_size(drawn) ? 0 : rejected + 1;
    if (rejected > 0) continue;
    ++found;
    for (const Case& c : varied({drawn})) {
      groups.push_back({{without_unused_arguments(c)}, seconds_.value_or(kSweepSeconds)});
    }
  }
  return groups;
}

std::vector<Group> Selection::groups_of_shape(const std::string& shape) const {
  std::vector<Case> cases(1);
  vary(cases, &Case::routine, routines_);
  vary(cases, &Case::type, types_);
  vary(cases, &Case::family, families_);
  cases = varied(cases);

  std::vector<Group> groups;
  for (Case c : cases) {
    if (c.batch > 1 && c.routine != Routine::kGemm) throw UsageError("only gemm has a --batch");
    if (c.beta != 0 && c.is_dot()) throw UsageError("gedot has no --beta");
    if (c.triangle != cases[0].triangle && !c.is_rank_update()) continue;
    // gedotc and herk in a real type would repeat gedot and syrk.
    const Routine real_twin = without_unused_arguments(c).routine;
    if (real_twin != c.routine && allows(routines_, real_twin)) continue;
    set_sizes(c, shape);
    Group group{{}, seconds_.value_or(kDefaultSeconds)};
    std::vector<Transposes> seen;
    for (const Transposes transposes :
         transposes_.empty() ? std::vector{c.transposes} : transposes_) {
      c.transposes = transposes;
      c = without_unused_arguments(c);
      if (seen.empty() || !allows(seen, c.transposes)) group.cases.push_back(c);
      seen.push_back(c.transposes);
    }
    groups.push_back(group);
  }
  return groups;
}

bool Selection::admits(const Case& c) const {
  const auto means_its_own = [&c](Transposes transposes) {
    Case other = c;
    other.transposes = transposes;
    return (c.is_rank_update() ? without_unused_arguments(other) : other).transposes ==
           c.transposes;
  };
  return allows(routines_, c.routine) && allows(types_, c.type) &&
         (transposes_.empty() ||
          std::any_of(transposes_.begin(), transposes_.end(), means_its_own)) &&
         allows(families_, c.family);
}

bool Selection::admits_size(const Case& c) const {
  const int64_t size = std::max({c.m, c.n, c.k});
  return size >= smallest_ && size <= largest_;
}

std::vector<Group> Selection::groups_of_suite(const Suite& chosen) const {
  if (chosen.draw != nullptr) return groups_of_sweep(chosen.draw);
  std::vector<Group> groups;
  for (const std::string& line : chosen.lines) {
    Selection suite;
    const Words shapes = read_options(split(line, ' '), suite.options(), "");
    const auto replace = [](auto& theirs, const auto& ours) {
      if (!ours.empty()) theirs = ours;
    };
    replace(suite.memories_, memories_);
    replace(suite.layouts_, layouts_);
    replace(suite.triangles_, triangles_);
    replace(suite.paddings_, paddings_);
    replace(suite.batches_, batches_);
    replace(suite.betas_, betas_);
    replace(suite.kernels_, kernels_);
    if (seconds_) suite.seconds_ = seconds_;
    for (const std::string& shape : shapes) {
      for (Group& group : suite.groups_of_shape(shape)) {
        const auto left_out = [this](const Case& c) { return !admits(c); };
        std::vector<Case>& cases = group.cases;
        cases.erase(std::remove_if(cases.begin(), cases.end(), left_out), cases.end());
        if (!cases.empty()) groups.push_back(group);
      }
    }
  }
  return groups;
}

std::vector<Group> Selection::groups(const Words& words) const {
  std::vector<Group> chosen;
  for (const std::string& word : words) {
    const bool is_shape = std::isdigit(split(word, 'x')[0].c_str()[0], std::locale::classic());
    for (const Group& group :
         is_shape ? groups_of_shape(word) : groups_of_suite(find_suite(word))) {
      if (admits_size(group.cases[0])) chosen.push_back(group);
    }
  }
  if (chosen.empty()) throw UsageError("the options leave no case to run");
  return chosen;
}

}  // namespace gm::cli
