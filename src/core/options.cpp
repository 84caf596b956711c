#include "core/options.h"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "core/failure.h"
#include "core/lasting.h"

namespace gm {
namespace {

// Each setting is one atomic word, so that reading them takes no lock, even after fork.
constexpr int64_t kUnset = -1;
constexpr int64_t kBadVariable = -2;

// Without surrounding spaces, in lower case. The C library's case functions follow the locale.
std::string cleaned(std::string_view typed) {
  constexpr std::string_view kSpaces = " \t\r\n";
  typed.remove_prefix(std::min(typed.find_first_not_of(kSpaces), typed.size()));
  std::string word(typed.substr(0, typed.find_last_not_of(kSpaces) + 1));
  for (char& letter : word) letter = std::tolower(letter, std::locale::classic());
  return word;
}

int64_t position_in(const std::vector<std::string_view>& words, const char* what,
                    const std::string& word) {
  const auto found = std::find(words.begin(), words.end(), word);
  if (found != words.end()) return found - words.begin();
  std::string valid;
  for (const std::string_view each : words) valid += text(valid.empty() ? "" : ", ", each);
  fail(GM_INVALID_ARGUMENT, what, " = ", in_quotes(word), ", but it must be one of: ", valid);
}

int64_t parse_backend(const char* what, const std::string& word) {
  return position_in({"auto", "host", "gpu", "cublas"}, what, word);
}

int64_t parse_math(const char* what, const std::string& word) {
  return position_in({"auto", "native"}, what, word);
}

int64_t parse_kernel(const char* what, const std::string& word) {
  std::vector<std::string_view> names{"auto"};
  for (const std::string_view route : kRouteNames) {
    names.push_back(route.substr(route.find(' ') + 1));
  }
  return position_in(names, what, word) - 1;  // "auto" is kUnset
}

int64_t parse_switch(const char* what, const std::string& word) {
  return position_in({"0", "1", "off", "on", "false", "true", "no", "yes"}, what, word) % 2;
}

int64_t parse_bytes(const char* what, const std::string& word) {
  double number = -1;
  const char* rest = std::from_chars(word.data(), word.data() + word.size(), number).ptr;
  const std::string unit = cleaned(rest);
  int power = 0;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    const double bytes = std::ldexp(number, 10 * power++);
    const bool named = unit == prefix || unit == prefix + "b" || unit == prefix + "ib";
    if (named && bytes >= 0 && bytes < 0x1p63) return static_cast<int64_t>(bytes);
  }
  fail(GM_INVALID_ARGUMENT, what, " = ", in_quotes(word),
       ", but it must be a number of bytes, with K, M, G or T for powers of 1024, such as 2G");
}

class Setting {
 public:
  using Parser = int64_t (*)(const char* what, const std::string& word);

  Setting(const char* name, const char* variable, Parser parser) : name_(name), parser_(parser) {
    try {
      value_ = parse(variable, std::getenv(variable));
    } catch (const Failure& failure) {
      complaint_ = failure.what();
    }
  }
  const char* name() const { return name_; }
  void set(const char* typed) { value_ = parse(name_, typed); }

  int64_t word() const { return value_.load(std::memory_order_relaxed); }

  template <class Value>
  std::optional<Value> get() const {
    const int64_t value = word();
    if (value == kBadVariable) fail(GM_INVALID_ARGUMENT, complaint_.c_str());
    return value == kUnset ? std::nullopt : std::optional(static_cast<Value>(value));
  }

 private:
  int64_t parse(const char* what, const char* typed) const {
    const std::string word = cleaned(typed == nullptr ? "" : typed);
    return word.empty() ? kUnset : parser_(what, word);
  }

  const char* name_;
  Parser parser_;
  std::atomic<int64_t> value_{kBadVariable};
  std::string complaint_;
};

struct Settings {
  Setting backend{"backend", "GPUMAT_BACKEND", parse_backend};
  Setting math{"math", "GPUMAT_MATH", parse_math};
  Setting kernel{"kernel", "GPUMAT_KERNEL", parse_kernel};
  Setting log{"log", "GPUMAT_LOG", parse_switch};
  Setting verify{"verify", "GPUMAT_VERIFY", parse_switch};
  Setting scratch{"scratch", "GPUMAT_SCRATCH", parse_bytes};
};

}  // namespace

Options current_options() {
  const Settings& s = lasting<Settings>();
  return {s.backend.get<Backend>().value_or(Backend::kAuto),
          s.math.get<Math>().value_or(Math::kAuto),
          s.kernel.get<Kernel>(),
          s.log.get<bool>().value_or(false),
          s.verify.get<bool>().value_or(false),
          s.scratch.get<int64_t>()};
}

bool options_steer_or_watch() {
  const Settings& s = lasting<Settings>();
  static_assert(kUnset == ~0);
  return (s.backend.word() & s.kernel.word() & s.log.word() & s.verify.word()) != kUnset ||
         s.math.word() == kBadVariable || s.scratch.word() == kBadVariable;
}

void set_option(const char* name, const char* value) {
  Settings& s = lasting<Settings>();
  const std::array all{&s.backend, &s.math, &s.kernel, &s.log, &s.verify, &s.scratch};
  std::vector<std::string_view> names(all.size());
  std::transform(all.begin(), all.end(), names.begin(), [](Setting* one) { return one->name(); });
  all[position_in(names, "name", cleaned(name == nullptr ? "" : name))]->set(value);
}

}  // namespace gm
