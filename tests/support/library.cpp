#include "support/library.h"

#include "core/kernel.h"
#include "core/shared_library.h"
#include "support/memory.h"

namespace gm::test {
namespace {

std::string kernel_in(const std::string& route) { return route.substr(route.find(' ') + 1); }

}  // namespace

std::vector<Steering> every_steering() {
  std::vector<Steering> all{{"backend", "auto", false},
                            {"backend", "host", false},
                            {"backend", "gpu", true},
                            {"backend", "cublas", true}};
  for (const char* route : kRouteNames) {
    all.push_back({"kernel", kernel_in(route), contains(route, "gpu ")});
  }
  return all;
}

bool add_test_on_every_route(const std::string& group, const std::string& name,
                             const std::vector<void (*)()>& bodies) {
  for (const Steering& steering : every_steering()) {
    add_test(group, name + "/" + steering.name(), [=] {
      if (steering.needs_gpu) require_gpu();
      const Option option(steering.option, steering.value);
      for (size_t type = 0; type < bodies.size(); ++type) {
        const Doing doing(harness::kTypeNames[type]);
        bodies[type]();
      }
    });
  }
  return true;
}

void set_openblas_threads(int count) {
  SharedLibrary("libopenblas.so.0", "").function<void(int)>("openblas_set_num_threads")(count);
}

std::string last_kernel() { return kernel_in(gm_last_route()); }

gm_certificate last_certificate() {
  gm_certificate certificate{};
  CHECK_SUCCESS(gm_last_certificate(&certificate));
  return certificate;
}

bool is_scheme(const std::string& kernel) {
  return kernel.rfind("fp16-", 0) == 0 || kernel.rfind("int8-", 0) == 0;
}

}  // namespace gm::test
