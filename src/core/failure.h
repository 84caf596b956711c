// Errors travel as one exception type up to the exports, which turn it into a status and a message.
#pragma once
#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

#include "gpumat.h"

namespace gm {

class Failure : public std::runtime_error {
 public:
  Failure(gm_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}
  gm_status status() const { return status_; }

 private:
  gm_status status_;
};

// Joins its arguments as text, whatever locale the program has set.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  (out << ... << parts);
  return out.str();
}

// A user's text for a message: in quotes, and on one line whatever it holds.
inline std::string in_quotes(std::string typed) {
  for (char& letter : typed) {
    if (std::iscntrl(letter, std::locale::classic())) letter = '?';
  }
  return '"' + typed + '"';
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(gm_status status, Parts... parts) {
  throw Failure(status, text(parts...));
}

}  // namespace gm
