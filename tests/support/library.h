// The library's API in a form that suits tests: one name for both types, and scoped options.
#pragma once
#include <string>
#include <type_traits>
#include <vector>

#include "gpumat.h"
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
constexpr gm_transpose kN = GM_NO_TRANS, kT = GM_TRANS;

template <class T, class Single, class Double>
constexpr auto for_type(Single* for_float, Double* for_double) {
  if constexpr (std::is_same_v<T, float>) {
    return for_float;
  } else {
    return for_double;
  }
}
template <class T>
constexpr auto gemm = for_type<T>(gm_sgemm, gm_dgemm);
template <class T>
constexpr auto gemm_batch = for_type<T>(gm_sgemm_batch_strided, gm_dgemm_batch_strided);
template <class T>
constexpr auto gemv = for_type<T>(gm_sgemv, gm_dgemv);
template <class T>
constexpr auto had = for_type<T>(gm_shad, gm_dhad);
template <class T>
constexpr auto gedot = for_type<T>(gm_sgedot, gm_dgedot);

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
// Adds a test for each of them, which runs both functions with that option set.
bool add_test_on_every_route(const std::string& group, const std::string& name, void (*in_float)(),
                             void (*in_double)());

// The kernel that gm_last_route() names.
std::string last_kernel();
gm_certificate last_certificate();
// Whether a kernel checks the data, and may refuse it.
bool is_scheme(const std::string& kernel);

}  // namespace gm::test

// Declares a template <class T> function. Each route gets a test that runs it for both types.
#define TEST_ON_EVERY_ROUTE(name)                                                           \
  template <class T>                                                                        \
  static void typed_##name();                                                               \
  static const bool added_##name = gm::test::add_test_on_every_route(                       \
      gm::test::group_of_file(__FILE__), #name, typed_##name<float>, typed_##name<double>); \
  template <class T>                                                                        \
  static void typed_##name()
