// Runs the tests whose "group/name" matches one of the arguments, or all of them, under CMocka.
#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <csetjmp>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "support/child.h"
#include "support/test.h"

// After the library's headers, because it defines fail() as a macro.
extern "C" {
#include <cmocka.h>
}

namespace gm::test {
namespace {

// Only so that a hang ends with a message. No test is judged by its speed.
constexpr unsigned kSecondsUntilHung = 600;

struct Test {
  std::string name;
  std::function<void()> body;
};

std::vector<Test>& all_tests() {
  static std::vector<Test> all;
  return all;
}

// Never destroyed: checks also run in atexit handlers.
thread_local std::vector<std::string>* activities = nullptr;
int passed = 0;
int skipped = 0;

std::string current_activities() {
  std::string lines;
  if (activities == nullptr) return lines;
  for (const std::string& what : *activities) lines += "\n    in " + what;
  return lines;
}

enum class Verdict { kPassed, kFailed, kSkipped };

Verdict judge(const Test& test) {
  try {
    if (test.name.rfind("slow/", 0) == 0 && !switched_on("GPUMAT_TEST_SLOW")) {
      throw Skipped{"needs GPUMAT_TEST_SLOW=1"};
    }
    test.body();
    return Verdict::kPassed;
  } catch (const Skipped& why) {
    std::printf("skipped %s: %s\n", test.name.c_str(), why.reason.c_str());
    return Verdict::kSkipped;
  } catch (const Failed& why) {
    std::printf("failed %s: %s\n", test.name.c_str(), why.message.c_str());
  } catch (const std::exception& why) {
    std::printf("failed %s: exception: %s\n", test.name.c_str(), why.what());
  }
  return Verdict::kFailed;
}

void run_under_cmocka(void** state) {
  alarm(kSecondsUntilHung);
  switch (judge(*static_cast<const Test*>(*state))) {
    case Verdict::kPassed: ++passed; break;
    case Verdict::kSkipped: ++skipped, skip(); break;
    case Verdict::kFailed: fail(); break;
  }
}

// After a crash CMocka jumps here, and the test's Doing objects are never destroyed.
int report_crash(void** /*state*/) {
  if (activities == nullptr || activities->empty()) return 0;
  std::printf("crashed%s\n", current_activities().c_str());
  activities->clear();
  return 0;
}

void report_stop(int number) {
  // NOLINTNEXTLINE(bugprone-signal-handler): not safe, but the process ends here anyway
  std::printf("stopped by signal %d%s\n", number, current_activities().c_str());
  _exit(EXIT_FAILURE);
}

int run(std::vector<std::string> patterns) {
  if (patterns.size() == 2 && patterns[0] == "--child") {
    alarm(kSecondsUntilHung);
    return be_child(patterns[1]);
  }
  const bool list = !patterns.empty() && patterns[0] == "--list";
  if (list) patterns.erase(patterns.begin());
  if (patterns.empty()) patterns.emplace_back("*");

  std::vector<CMUnitTest> chosen;
  for (Test& test : all_tests()) {
    const auto matches = [&](const std::string& pattern) {
      return fnmatch(pattern.c_str(), test.name.c_str(), 0) == 0;
    };
    if (std::none_of(patterns.begin(), patterns.end(), matches)) continue;
    chosen.push_back({test.name.c_str(), run_under_cmocka, nullptr, report_crash, &test});
    if (list) std::puts(test.name.c_str());
  }
  if (list) return EXIT_SUCCESS;
  if (chosen.empty()) {
    std::fputs("No test matches. Give patterns such as 'options/*'; --list shows the names.\n",
               stderr);
    return EXIT_FAILURE;
  }
  std::signal(SIGALRM, report_stop);
  std::signal(SIGTERM, report_stop);
  _cmocka_run_group_tests("gpumat", chosen.data(), chosen.size(), nullptr, nullptr);
  const int failed = static_cast<int>(chosen.size()) - passed - skipped;
  std::printf("%d passed, %d failed, %d skipped\n", passed, failed, skipped);
  return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace

bool add_test(const std::string& group, const std::string& name, std::function<void()> body) {
  all_tests().push_back({group + "/" + name, std::move(body)});
  return true;
}

std::string group_of_file(const std::string& path) {
  return std::filesystem::path(path).stem().string().substr(std::string("test_").size());
}

void Doing::push(std::string what) {
  if (activities == nullptr) activities = new std::vector<std::string>;
  activities->push_back(std::move(what));
}

Doing::~Doing() { activities->pop_back(); }

void fail_test(const char* file, int line, const std::string& message) {
  throw Failed{text(file, ":", line, ": ", message, current_activities())};
}

bool switched_on(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && std::string(value) == "1";
}

void note(const std::string& line) { std::printf("note: %s\n", line.c_str()); }

}  // namespace gm::test

int main(int count, char** arguments) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  return gm::test::run({arguments + 1, arguments + count});
}
