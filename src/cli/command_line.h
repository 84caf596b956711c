// Reading a command's options. A mistake throws a UsageError that quotes what was typed.
#pragma once
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/failure.h"

namespace gm::cli {

using Words = std::vector<std::string>;

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};
// Ends a command without a failure. It holds the text to print.
struct HelpRequest : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Option {
  const char* name;
  const char* value;  // its placeholder in the help, or null for a switch
  const char* help;
  std::function<void(const std::string&)> take;
};

// Whether options may follow a word that is not one.
enum class OperandRule : uint8_t { kMixWithOptions, kEndOptions };

// Hands each option's value to its `take`, and returns the other words. --help lists the options
// after `introduction`.
Words read_options(Words words, const std::vector<Option>& options, const std::string& introduction,
                   OperandRule rule = OperandRule::kMixWithOptions);
// For a command that takes no other words.
void read_only_options(const Words& words, const std::vector<Option>& options,
                       const std::string& introduction);

// The parts between separators, in lower case and without surrounding spaces.
Words split(const std::string& typed, char separator);
std::string joined(const Words& words, const char* separator);

// Such as 4096 or 2^12.
int64_t parse_count(const std::string& typed, int64_t least = 1);
double parse_number(const std::string& typed);
double parse_seconds(const std::string& typed);
size_t parse_choice(const std::string& typed, const Words& names);

// A list with commas, or "all". `names` are those of an enum's values, from `first` on.
template <class Enum, class Names>
std::vector<Enum> parse_choices(const std::string& typed, const Names& names, Enum first = {}) {
  Words valid(names.begin() + static_cast<int>(first), names.end());
  const Words words = split(typed, ',') == Words{"all"} ? valid : split(typed, ',');
  std::vector<Enum> chosen;
  for (const std::string& word : words) {
    chosen.push_back(static_cast<Enum>(static_cast<size_t>(first) + parse_choice(word, valid)));
  }
  return chosen;
}

}  // namespace gm::cli
