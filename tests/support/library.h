// The library's API in a form that suits tests: one name for all types, and scoped options.
#pragma once
#include <string>
#include <vector>

#include "harness/routines.h"
#include "support/test.h"

#define CHECK_SUCCESS(call)                                                               \
  [](gm_status status) {                                                                  \
    if (status != GM_SUCCESS) FAIL(gm_status_string(status), " (", gm_last_error(), ")"); \
  }(call)

#define CHECK_REFUSED(call, message)                                                           \
  [](gm_status status, const std::string& part) {                                              \
    CHECK_EQUAL(std::string(gm_status_string(status)), gm_status_string(GM_INVALID_ARGUMENT)); \
    CHECK_CONTAINS(gm_last_error(), part);                                                     \
  }(call, message)

namespace gm::test {

constexpr gm_layout kRows = GM_ROW_MAJOR, kColumns = GM_COL_MAJOR;
constexpr gm_transpose kN = GM_NO_TRANS, kT = GM_TRANS, kC = GM_CONJ_TRANS;

using harness::gedot;
using harness::gedotc;
using harness::gemm;
using harness::gemm_batch;
using harness::gemv;
using harness::had;
using harness::herk;
using harness::syrk;

// Sets an option, and restores its default at the end of the scope.
class Option {
 public:
  Option(const char* name, const std::string& value) : name_(name), doing_(name, "=", value) {
    CHECK_SUCCESS(gm_set_option(name, value.c_str()));
  }
  ~Option() { gm_set_option(name_, nullptr); }
  Option(const Option&) = delete;
  Option& operator=(const Option&) = delete;

 private:
  const char* name_;
  Doing doing_;
};

// One way to steer calls: a value of the `backend` or the `kernel` option.
struct Steering {
  const char* option;
  std::string value;
  bool needs_gpu;

  std::string name() const { return text(option, "-", value); }
};

// Each backend, and each kernel that core/kernel.h names.
std::vector<Steering> every_steering();
// Adds a test for each of them, which runs the bodies with that option set. They are for the types
// in the order of harness::kTypes.
bool add_test_on_every_route(const std::string& group, const std::string& name,
                             const std::vector<void (*)()>& bodies);

// Of the OpenBLAS that the library uses. It holds for the whole process, so call it in a CHILD.
void set_openblas_threads(int count);

// The kernel that gm_last_route() names.
std::string last_kernel();
gm_certificate last_certificate();
// Whether a kernel checks the data, and may refuse it.
bool is_scheme(const std::string& kernel);

}  // namespace gm::test

#define GM_TEST_ON_EVERY_ROUTE(name, ...)                                                         \
  template <class T>                                                                              \
  static void typed_##name();                                                                     \
  static const bool added_##name =                                                                \
      gm::test::add_test_on_every_route(gm::test::group_of_file(__FILE__), #name, {__VA_ARGS__}); \
  template <class T>                                                                              \
  static void typed_##name()

// Declares a template <class T> function. Each route gets a test that runs it for float and double.
#define TEST_ON_EVERY_ROUTE(name) \
  GM_TEST_ON_EVERY_ROUTE(name, typed_##name<float>, typed_##name<double>)
// The same, with the complex types too.
#define TEST_ALL_TYPES_ON_EVERY_ROUTE(name)                               \
  GM_TEST_ON_EVERY_ROUTE(name, typed_##name<float>, typed_##name<double>, \
                         typed_##name<gm::Complex<float>>, typed_##name<gm::Complex<double>>)
