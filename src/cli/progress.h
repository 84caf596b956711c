// Says on stderr what is running. A terminal shows one line that changes; a log gets a line now and
// then, so that quick steps do not flood it.
#pragma once
#include <unistd.h>

#include <cstdio>
#include <string>

#include "cli/timing.h"

namespace gm::cli {

class Progress {
 public:
  Progress() = default;
  ~Progress() { clear(); }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void show(const std::string& line) {
    constexpr double kSecondsBetweenLogLines = 5;
    if (terminal_) {
      std::fprintf(stderr, "\r\033[K%.79s", line.c_str());  // a wrapped line cannot be erased
    } else if (since_logged_.seconds() >= kSecondsBetweenLogLines) {
      std::fprintf(stderr, "%s\n", line.c_str());
      since_logged_ = {};
    }
  }

  // To be called before anything else is printed.
  void clear() const {
    if (terminal_) std::fputs("\r\033[K", stderr);
  }

 private:
  bool terminal_ = isatty(STDERR_FILENO) != 0;
  Stopwatch since_logged_;
};

}  // namespace gm::cli
