// The exports for options, errors and reports.
#include <cstdio>
#include <utility>

#include "api/call.h"
#include "host/openblas_library.h"

namespace gm {

gm_status record_error(const char* routine, gm_status status, const char* message) noexcept {
  std::snprintf(this_thread.error.data(), this_thread.error.size(), "%s: %s", routine, message);
  return status;
}

namespace {

std::string found_or_missing(const char* subject, std::string (*describe)()) {
  try {
    return text(subject, ": ", describe(), "\n");
  } catch (const Failure& failure) {
    return text(subject, ": missing (", failure.what(), ")\n");
  }
}

}  // namespace
}  // namespace gm

using namespace gm;

gm_status gm_set_option(const char* name, const char* value) {
  return guarded(__func__, [&] { set_option(name, value); });
}

int gm_decline_host_work(int decline) {
  return std::exchange(this_thread.declines_host_work, decline != 0) ? 1 : 0;
}

const char* gm_last_error(void) { return this_thread.error.data(); }

const char* gm_last_route(void) { return this_thread.route; }

gm_status gm_last_certificate(gm_certificate* certificate) {
  return guarded(__func__, [&] {
    if (certificate == nullptr) {
      fail(GM_INVALID_ARGUMENT, "certificate = NULL, but the answer goes there");
    }
    const gpu::Receipt& receipt = this_thread.receipt;
    *certificate =
        receipt.serial == 0
            ? gm_certificate{}
            : gpu::read_certificate({this_thread.stream, receipt.device, std::nullopt}, receipt);
  });
}

const char* gm_describe(void) {
  auto& description = this_thread.description;
  description[0] = '\0';
  guarded(__func__, [&] {
    const std::string lines = found_or_missing("GPU", gpu::describe_gpu) +
                              found_or_missing("cuBLAS", gpu::describe_cublas) +
                              found_or_missing("OpenBLAS", host::describe_openblas);
    std::snprintf(description.data(), description.size(), "%s", lines.c_str());
  });
  return description.data();
}

const char* gm_status_string(gm_status status) {
  switch (status) {
    case GM_SUCCESS: return "success";
    case GM_INVALID_ARGUMENT: return "invalid argument";
    case GM_NO_BACKEND: return "no backend";
    case GM_OUT_OF_MEMORY: return "out of memory";
    case GM_DEVICE_ERROR: return "device error";
    case GM_VERIFY_FAILED: return "verify failed";
    case GM_DECLINED: return "declined";
  }
  return "unknown status";
}

const char* gm_version(void) { return GM_VERSION; }
