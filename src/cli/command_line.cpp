#include "cli/command_line.h"

#include <getopt.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iomanip>

namespace gm::cli {
namespace {

[[noreturn]] void reject(const std::string& typed, const std::string& expected) {
  throw UsageError(text(in_quotes(typed), " is not ", expected));
}

// A number in the C locale's form, and nothing else.
template <class Number>
bool read_number(const std::string& typed, Number& number) {
  const Words words = split(typed, ',');
  const char* end = words[0].data() + words[0].size();
  const auto [rest, error] = std::from_chars(words[0].data(), end, number);
  return words.size() == 1 && error == std::errc() && rest == end;
}

std::string help_text(const std::vector<Option>& options, const std::string& introduction) {
  constexpr int kNameWidth = 19;
  std::string help = introduction + "\nOptions:\n";
  for (const Option& option : options) {
    help += text("  ", std::left, std::setw(kNameWidth),
                 text("--", option.name, " ", option.value == nullptr ? "" : option.value),
                 option.help, "\n");
  }
  return help + text("  ", std::left, std::setw(kNameWidth), "-h, --help", "this text\n");
}

}  // namespace

Words read_options(Words words, const std::vector<Option>& options, const std::string& introduction,
                   OperandRule rule) {
  constexpr int kOperand = 1;
  constexpr int kFirstCode = 256;  // past every letter
  std::vector<option> table;
  table.reserve(options.size() + 2);
  for (const Option& each : options) {
    table.push_back({each.name, each.value == nullptr ? no_argument : required_argument, nullptr,
                     kFirstCode + static_cast<int>(table.size())});
  }
  table.push_back({"help", no_argument, nullptr, 'h'});
  table.push_back({});

  words.insert(words.begin(), "gpumat");
  std::vector<char*> argv(words.size());
  std::transform(words.begin(), words.end(), argv.begin(), [](auto& word) { return word.data(); });
  Words operands;
  optind = 0;  // starts getopt afresh
  for (int next = 1;; next = optind) {
    const int code =
        getopt_long(static_cast<int>(argv.size()), argv.data(), "-:h", table.data(), nullptr);
    if (code == -1) break;
    if (code == 'h') throw HelpRequest(help_text(options, introduction));
    if (code == '?') reject(words[next], "an option of this command");
    if (code == ':') throw UsageError(text(in_quotes(words[next]), " needs a value"));
    if (code == kOperand) {
      operands.emplace_back(optarg);
      if (rule == OperandRule::kEndOptions) break;
      continue;
    }
    const Option& option = options[code - kFirstCode];
    try {
      option.take(optarg == nullptr ? "" : optarg);
    } catch (const UsageError& error) {
      throw UsageError(text("--", option.name, ": ", error.what()));
    }
  }
  operands.insert(operands.end(), words.begin() + optind, words.end());  // those after "--"
  return operands;
}

void read_only_options(const Words& words, const std::vector<Option>& options,
                       const std::string& introduction) {
  const Words others = read_options(words, options, introduction);
  if (!others.empty()) reject(others[0], "an option of this command");
}

Words split(const std::string& typed, char separator) {
  Words parts(1);
  for (const char letter : typed) {
    const char lower = std::tolower(letter, std::locale::classic());
    if (lower == separator) {
      parts.emplace_back();
    } else {
      parts.back() += lower;
    }
  }
  for (std::string& part : parts) {
    constexpr const char* kSpaces = " \t\r\n";
    part.erase(0, part.find_first_not_of(kSpaces));
    part.erase(part.find_last_not_of(kSpaces) + 1);
  }
  return parts;
}

std::string joined(const Words& words, const char* separator) {
  std::string all;
  for (const std::string& word : words) all += text(&word == words.data() ? "" : separator, word);
  return all;
}

int64_t parse_count(const std::string& typed, int64_t least) {
  constexpr int64_t kLargestPower = 62;
  const Words parts = split(typed, '^');
  int64_t number = 0;
  bool valid = read_number(parts.back(), number);
  if (parts.size() > 1) {
    valid = valid && parts.size() == 2 && parts[0] == "2" && number >= 0 && number <= kLargestPower;
    if (valid) number = int64_t{1} << number;
  }
  if (!valid || number < least) {
    reject(typed, text("a whole number from ", least, " to 2^63 - 1, such as 4096 or 2^12"));
  }
  return number;
}

double parse_number(const std::string& typed) {
  double number = 0;
  if (!read_number(typed, number) || !std::isfinite(static_cast<float>(number))) {
    reject(typed, "a number that is finite as a float");
  }
  return number;
}

double parse_seconds(const std::string& typed) {
  double seconds = 0;
  if (!read_number(typed, seconds) || !std::isfinite(seconds) || seconds < 0) {
    reject(typed, "a number of seconds, such as 0.5");
  }
  return seconds;
}

size_t parse_choice(const std::string& typed, const Words& names) {
  const Words words = split(typed, ',');
  const auto found = std::find(names.begin(), names.end(), words[0]);
  if (words.size() > 1 || found == names.end()) reject(typed, "one of: " + joined(names, ", "));
  return found - names.begin();
}

}  // namespace gm::cli
