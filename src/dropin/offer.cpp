#include "dropin/offer.h"

#include <dlfcn.h>

#include <cfenv>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "dropin/process.h"

namespace gm::dropin {
namespace {

// The program sees no floating-point flag or trap from routing or from CUDA's start.
class QuietArithmetic {
 public:
  QuietArithmetic() { std::feholdexcept(&programs_); }
  ~QuietArithmetic() { std::fesetenv(&programs_); }
  QuietArithmetic(const QuietArithmetic&) = delete;
  QuietArithmetic& operator=(const QuietArithmetic&) = delete;

 private:
  std::fenv_t programs_{};
};

struct Answer {
  gm_status status;
  const char* text;  // the route, or the error
};

template <class Function>
bool find(const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(gpumat_function(name));
  return function != nullptr;
}

Answer ask_gpumat(const Offer& offer) {
  const QuietArithmetic quiet;
  decltype(&gm_decline_host_work) decline_host_work = nullptr;
  decltype(&gm_last_route) last_route = nullptr;
  decltype(&gm_last_error) last_error = nullptr;
  void* routine = nullptr;
  if (!find("gm_decline_host_work", decline_host_work) || !find("gm_last_route", last_route) ||
      !find("gm_last_error", last_error) || !find(offer.routine, routine)) {
    return {GM_NO_BACKEND, dlerror()};
  }
  const int before = decline_host_work(offer.has_own_blas ? 1 : 0);
  const gm_status status = offer.submit(offer.call, routine);
  decline_host_work(before);
  return {status, status == GM_SUCCESS ? last_route() : last_error()};
}

[[noreturn]] void stop(const Offer& offer, const char* error) {
  std::fprintf(stderr, "libgpumat_blas: %s\nlibgpumat_blas: stopping, because %s\n", error,
               offer.has_own_blas ? "the result would be wrong" : "there is no other BLAS to call");
  std::abort();
}

const char* after(const char* separator, const char* text) {
  return std::strstr(text, separator) + std::strlen(separator);
}

// For an answer that left C untouched.
const char* reason_for(const Answer& answer) {
  if (answer.status == GM_DECLINED) return after(": ", answer.text);
  // The program's BLAS reports bad arguments in its own way.
  if (answer.status == GM_INVALID_ARGUMENT && std::strstr(answer.text, "GPUMAT_") == nullptr) {
    return "bad or overlapping arguments";
  }
  warn_once(answer.text);  // a bad variable or a missing library would turn the GPU off unnoticed
  return answer.text;
}

}  // namespace

bool is_taken(const Offer& offer) {
  const char* name = after("gm_", offer.routine);
  if (is_small(offer.flops) && offer.has_own_blas) {
    count(name, false, "small", offer.flops);
    return false;
  }
  const Answer answer = ask_gpumat(offer);
  if (answer.status == GM_SUCCESS) {
    const bool on_gpu = std::strncmp(answer.text, "gpu ", std::strlen("gpu ")) == 0;
    const bool empty = std::strcmp(answer.text, "host none") == 0;
    count(name, on_gpu, empty ? "nothing to do" : after(" ", answer.text), offer.flops);
    return true;
  }
  const bool untouched = answer.status == GM_DECLINED || answer.status == GM_INVALID_ARGUMENT ||
                         answer.status == GM_NO_BACKEND;
  if (!untouched || !offer.has_own_blas) stop(offer, answer.text);
  count(name, false, reason_for(answer), offer.flops);
  return false;
}

}  // namespace gm::dropin
