// Declares tests and checks. main.cpp hands them to CMocka.
#pragma once
#include <functional>
#include <iomanip>
#include <string>

#include "core/element.h"
#include "core/failure.h"

namespace gm::test {

// A test's full name is "group/name". run.sh gives each group a process of its own.
bool add_test(const std::string& group, const std::string& name, std::function<void()> body);
// For "tests/api/test_options.cpp", "options".
std::string group_of_file(const std::string& path);

// Checks throw, because CMocka's own would jump past the destructors that free GPU memory.
struct Failed {
  std::string message;
};
struct Skipped {
  std::string reason;
};

// While it lives, its text is part of every failure's message.
class Doing {
 public:
  template <class... Parts>
  explicit Doing(const Parts&... parts) {
    push(text(parts...));
  }
  ~Doing();
  Doing(const Doing&) = delete;
  Doing& operator=(const Doing&) = delete;

 private:
  static void push(std::string what);
};

[[noreturn]] void fail_test(const char* file, int line, const std::string& message);

// Lets a loop go on after a failed case, so that one log shows which cases fail and which do not.
class Failures {
 public:
  template <class Body>
  void attempt(Body body) {
    if (count_ == kMost) return;
    try {
      body();
    } catch (const Failed& failed) {
      ++count_;
      messages_ += "\n  " + failed.message;
    }
  }
  void check_none() const {
    if (count_ > 0)
      throw Failed{text(count_, count_ == kMost ? " or more" : "", " cases:", messages_)};
  }

 private:
  static constexpr int kMost = 4;
  int count_ = 0;
  std::string messages_;
};

template <class... Parts>
std::string precise_text(const Parts&... parts) {
  return text(std::setprecision(17), parts...);
}

inline bool contains(const std::string& whole, const std::string& part) {
  return whole.find(part) != std::string::npos;
}

// Whether the variable is set to 1.
bool switched_on(const char* variable);

// A measured figure for the log.
void note(const std::string& line);

}  // namespace gm::test

#define GM_TEST_IN(group, name)                                                   \
  static void test_##name();                                                      \
  static const bool added_##name = gm::test::add_test(group, #name, test_##name); \
  static void test_##name()

#define TEST(name) GM_TEST_IN(gm::test::group_of_file(__FILE__), name)
// Declares a template <class T> function, and a test of it for float and for double.
#define TEST_EACH_TYPE(name)                         \
  template <class T>                                 \
  static void typed_##name();                        \
  TEST(name##_in_float) { typed_##name<float>(); }   \
  TEST(name##_in_double) { typed_##name<double>(); } \
  template <class T>                                 \
  static void typed_##name()
// The same, with the complex types too.
#define TEST_ALL_TYPES(name)                                              \
  template <class T>                                                      \
  static void typed_##name();                                             \
  TEST(name##_in_complex_float) { typed_##name<gm::Complex<float>>(); }   \
  TEST(name##_in_complex_double) { typed_##name<gm::Complex<double>>(); } \
  TEST_EACH_TYPE(name)
// Runs only with GPUMAT_TEST_SLOW=1, and then with the machine to itself.
#define SLOW_TEST(name) GM_TEST_IN("slow", name)

#define FAIL(...) gm::test::fail_test(__FILE__, __LINE__, gm::test::precise_text(__VA_ARGS__))

// Any further arguments are joined into the message.
#define CHECK(...) GM_CHECK(__VA_ARGS__, "")
#define GM_CHECK(condition, ...) \
  ((condition) ? void() : FAIL("not true: " #condition "; ", __VA_ARGS__))

#define CHECK_EQUAL(got, expected)                                                \
  [](const auto& is, const auto& should_be) {                                     \
    if (!(is == should_be)) FAIL(#got " is ", is, ", but should be ", should_be); \
  }(got, expected)

#define CHECK_CONTAINS(whole, part)                                                          \
  [](const std::string& is, const std::string& wanted) {                                     \
    if (!gm::test::contains(is, wanted)) FAIL('"', is, "\" should contain \"", wanted, '"'); \
  }(whole, part)
