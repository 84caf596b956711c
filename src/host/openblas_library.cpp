#include "host/openblas_library.h"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <vector>

#include "core/lasting.h"

namespace gm::host {
namespace {

constexpr const char* kHalfLoaded = "the process was forked while it was loading OpenBLAS";

// A thread starts in the floating-point modes of the one that starts it, which may be the
// program's.
enum class Threads : uint8_t { kUnknown, kInDefaultModes, kInOtherModes };
std::atomic<Threads> threads{Threads::kUnknown};
std::atomic<pthread_t> exiting_thread{};

// OpenBLAS's destructor frees its buffers and stops its threads, whoever is using them.
void clear_out_at_exit() {
  fork_gate.close(kPatienceAtExit);
  exiting_thread = pthread_self();
  fork_gate.open();
}

// A fork stops the threads, and whoever next calls OpenBLAS starts others.
void forget_threads() { threads = Threads::kUnknown; }

SharedLibrary load() {
  if (forked_while_loading) fail(GM_NO_BACKEND, kHalfLoaded);
  const Loading loading;
  const SharedLibrary library("libopenblas.so.0",
                              "install OpenBLAS (on Debian or Ubuntu: libopenblas0)");
  pthread_atfork(forget_threads, nullptr, nullptr);
  std::atexit(clear_out_at_exit);
  return library;
}

struct OpenBlas {
  using Axpy = void(int n, float alpha, const float* x, int incx, float* y, int incy);
  SharedLibrary library = load();
  Axpy* axpy = library.function<Axpy>("cblas_saxpy");
  int (*thread_count)() = library.function<int()>("openblas_get_num_threads");
};

// Gives every thread sums that only rounding to nearest, with subnormals, gets right.
Threads examine_threads() {
  constexpr int kCount = 1 << 14;  // OpenBLAS shares out more than 10000
  constexpr float kTiny = std::numeric_limits<float>::denorm_min();
  std::vector<float> x(kCount);
  for (int i = 0; i < kCount; ++i) x[i] = (i % 2 == 0 ? 3 : 5) * kTiny;
  std::vector<float> y(kCount);
  lasting<OpenBlas>().axpy(kCount, 0.25, x.data(), 1, y.data(), 1);
  const bool right = std::all_of(y.begin(), y.end(), [](float sum) { return sum == kTiny; });
  return right ? Threads::kInDefaultModes : Threads::kInOtherModes;
}

bool another_thread_is_exiting() {
  const pthread_t exiting = exiting_thread;
  return exiting != pthread_t{} && pthread_equal(exiting, pthread_self()) == 0;
}

}  // namespace

const SharedLibrary& openblas() { return lasting<OpenBlas>().library; }

bool has_openblas() try {
  openblas();
  return true;
} catch (const Failure&) {
  return false;
}

int openblas_threads() { return lasting<OpenBlas>().thread_count(); }

std::string describe_openblas() {
  const char* why_avoided = why_openblas_is_avoided();
  return text(openblas().function<char*()>("openblas_get_config")(), ", ", openblas_threads(),
              " threads", why_avoided == nullptr ? "" : text("; not used, as ", why_avoided));
}

const char* why_openblas_is_avoided() {
  if (forked_while_loading) return kHalfLoaded;
  if (another_thread_is_exiting()) return "the process is exiting";
  if (threads == Threads::kInOtherModes)
    return "OpenBLAS's threads flush subnormals or round another way";
  return nullptr;
}

bool Admission::allows(bool may_use_threads) {
  if (another_thread_is_exiting()) return false;
  if (!may_use_threads) return true;
  if (threads == Threads::kUnknown) threads = examine_threads();
  return threads == Threads::kInDefaultModes;
}

}  // namespace gm::host
