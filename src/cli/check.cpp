#include <iomanip>
#include <iostream>
#include <map>

#include "cli/call.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/workspace.h"
#include "core/kernel.h"
#include "harness/data.h"
#include "harness/device.h"

namespace gm::cli {
namespace {

using harness::Random;

constexpr const char* kIntroduction = R"(Usage: gpumat check [OPTION]...
Makes random calls and checks every entry of each against OpenBLAS. The calls cover each routine,
type, layout, transpose and kind of memory, and force each kernel in turn. Some have a NaN, an
infinity or a subnormal number in their data.
)";

template <class Enum, class Names>
Enum any_of(Random& random, const Names& names) {
  return static_cast<Enum>(random.below(names.size()));
}

// Kernels specialise in tiny, thin and large shapes, so each size comes from one of these ranges.
int64_t any_size(Random& random, int64_t largest) {
  const std::array<int64_t, 4> limits{4, 32, largest, largest};
  return 1 + random.below(limits[random.below(limits.size())]);
}

// BLAS may multiply an operand by alpha first, which has no room at the ends of the range.
bool is_extreme(harness::Family family) {
  return family == harness::Family::kSubnormal || family == harness::Family::kNearOverflow;
}

template <class T>
void plant_special_value(Random& random, const View<T>& matrix) {
  using Limits = std::numeric_limits<Real<T>>;
  constexpr std::array<Real<T>, 5> kValues{Limits::quiet_NaN(), Limits::infinity(),
                                           -Limits::infinity(), -0.0, Limits::denorm_min()};
  const T value(kValues[random.below(kValues.size())]);
  const int64_t row = random.below(matrix.rows);
  require(gm_copy(&matrix(row, random.below(matrix.cols)), &value, sizeof value));
}

Case any_case(Random& random) {
  constexpr std::array kAlphas{1.0, 1.0, 1.0, -1.0, 0.75, -2.5, 0.3, 0.0};
  constexpr std::array kBetas{0.0, 0.0, 1.0, -0.7};
  constexpr std::array<int64_t, 5> kIncrements{1, 1, 1, 3, -2};
  const auto pick = [&random](const auto& values) { return values[random.below(values.size())]; };
  const auto one_in = [&random](int64_t count) { return random.below(count) == 0; };
  Case c;
  c.routine = one_in(3) ? Routine::kGemm : any_of<Routine>(random, kRoutineNames);
  c.type = any_of<Type>(random, kTypeNames);
  c.layout = any_of<Layout>(random, kLayoutNames);
  c.transposes = any_of<Transposes>(random, kTransposesNames);
  c.triangle = any_of<Triangle>(random, kTriangleNames);
  c.batch = one_in(4) ? 1 + random.below(40) : 1;
  const int64_t unbatched = one_in(16) ? 1200 : 300;
  const int64_t largest = c.batch > 1 && c.routine == Routine::kGemm ? 32 : unbatched;
  c.m = any_size(random, largest);
  c.n = any_size(random, largest);
  c.k = any_size(random, largest);
  c.padding = one_in(2) ? random.below(5) : 0;
  c.incx = pick(kIncrements);
  c.incy = pick(kIncrements);
  c.alpha = pick(kAlphas);
  c.beta = pick(kBetas);
  if (one_in(3)) c.family = any_of<harness::Family>(random, harness::kFamilyNames);
  if (!is_extreme(c.family) && one_in(3)) c.alpha.im = pick(kAlphas);
  if (one_in(3)) c.beta.im = pick(kAlphas);
  return without_unused_arguments(c);
}

class Checker {
 public:
  explicit Checker(uint64_t seed) : seed_(seed) {
    if (harness::device::has_gpu()) {
      memories_ = {Memory::kOrdinary, Memory::kPinned, Memory::kManaged,
                   Memory::kDevice,   Memory::kDevice, Memory::kDevice};
    }
    const Words names = kernel_names();
    for (size_t kernel = 0; kernel < kRouteNames.size(); ++kernel) {
      if (runs_on_gpu(static_cast<Kernel>(kernel)) && !harness::device::has_gpu()) continue;
      kernels_.push_back(names[kernel + 1]);
      passed_[kRouteNames[kernel]] = 0;
    }
  }

  // Returns why call number `index` gave a wrong result, or nothing. Any other failure is thrown.
  std::string run(int64_t index) {
    Random random = Random(seed_).at(index);
    Case c = any_case(random);
    c.kernel = kernels_[index % kernels_.size()];
    std::array<Memory, 3> memories{};
    for (Memory& memory : memories) memory = memories_[random.below(memories_.size())];
    if (random.below(4) > 0) memories.fill(memories[0]);
    try {
      require(gm_set_option("kernel", c.kernel.c_str()));
      harness::with_type(c.type, [&](auto zero) { call<decltype(zero)>(c, memories, random); });
      ++passed_[gm_last_route()];
      return "";
    } catch (const Failure& failure) {
      std::string message = text("call ", index, " (", c.description());
      for (size_t array = 0; array < memories.size(); ++array) {
        message += text(" ", "abc"[array], "=", name_in(kMemoryNames, memories[array]));
      }
      message += text("): ", failure.what());
      if (failure.status() != GM_VERIFY_FAILED) fail(failure.status(), message);
      return text(message, "; the route was ", gm_last_route());
    }
  }

  void print_routes() const {
    for (const auto& [route, count] : passed_) {
      std::cout << std::left << std::setw(24) << route
                << (count == 0 ? "not reached" : text(count, " passed")) << '\n';
    }
  }

 private:
  template <class T>
  void call(const Case& c, const std::array<Memory, 3>& memories, Random& random) {
    const std::array<Storage, 3> storage = c.storage();
    const uint64_t seed = random.bits();
    std::array<T*, 3> arrays{};
    for (size_t index = 0; index < arrays.size(); ++index) {
      const int64_t offset = random.below(2) * random.below(4);
      arrays[index] =
          workspace_.array<T>(memories[index], index, storage[index].elements + offset) + offset;
      harness::fill(memories[index], index == 2 ? harness::Family::kUniform : c.family,
                    index == 1 ? harness::Operand::kB : harness::Operand::kA,
                    index == 2 ? ~seed : seed, storage[index].view(arrays[index]), c.batch);
      if (!is_extreme(c.family) && storage[index].elements > 0 && random.below(16) == 0) {
        plant_special_value(random, storage[index].view(arrays[index]));
      }
    }
    Call<T>(c, arrays).run();
  }

  uint64_t seed_;
  std::vector<Memory> memories_{Memory::kOrdinary};
  Words kernels_{"auto"};
  std::map<std::string, int64_t> passed_;
  Workspace workspace_;
};

}  // namespace

bool check(const Words& words) {
  constexpr int64_t kDefaultCount = 2000;
  std::optional<int64_t> count;
  std::optional<double> seconds;
  int64_t first = 0;
  uint64_t seed = 1;
  read_only_options(words,
                    {{"count", "N", "stop after N calls (default 2000, or no limit with --seconds)",
                      [&](const std::string& typed) { count = parse_count(typed); }},
                     {"seconds", "S", "stop after S seconds",
                      [&](const std::string& typed) { seconds = parse_seconds(typed); }},
                     {"seed", "N", "of the calls and their data (default 1)",
                      [&](const std::string& typed) { seed = parse_count(typed, 0); }},
                     {"first", "N", "start at call N, to repeat one that failed (default 0)",
                      [&](const std::string& typed) { first = parse_count(typed, 0); }}},
                    kIntroduction);
  const int64_t limit =
      std::min(count.value_or(seconds ? INT64_MAX : kDefaultCount), INT64_MAX - first);

  require_valid_variables();
  require(gm_set_option("verify", "1"));
  Checker checker(seed);
  Progress progress;
  const Stopwatch wall;
  int64_t made = 0;
  int64_t wrong = 0;
  do {
    const std::string miss = checker.run(first + made++);
    if (!miss.empty()) {
      ++wrong;
      progress.clear();
      std::cout << "WRONG: " << miss << '\n' << std::flush;
    }
    progress.show(text(made, " calls checked, ", wrong, " wrong"));
  } while (made < limit && wall.seconds() < seconds.value_or(INFINITY));

  progress.clear();
  checker.print_routes();
  if (!harness::device::has_gpu()) std::cout << "There is no GPU, so only the host was checked.\n";
  std::cout << (wrong == 0 ? "PASSED: " : "FAILED: ") << made - wrong << " of " << made
            << " calls agree with OpenBLAS (seed " << seed << ")\n";
  return wrong == 0;
}

}  // namespace gm::cli
