// What every export has in common: the thread's state, and the wall that no exception crosses.
#pragma once
#include <array>
#include <new>

#include "api/default_arithmetic.h"
#include "gpu/gpu.h"

namespace gm {

// It has no destructor, so it still works in atexit handlers and thread destructors.
struct ThreadState {
  void* stream = nullptr;
  int device = -1;  // where the last call was queued: each GPU has its own default stream
  const char* route = "";
  bool declines_host_work = false;
  const char* why_declined = nullptr;  // of the last routine
  gpu::Receipt receipt;
  std::array<char, 1024> error{};
  std::array<char, 1024> description{};
};

inline thread_local ThreadState this_thread;

// In a shared library each use of this_thread is a call of the loader. The empty statement hides
// where the address came from, or the compiler would make that call again and not keep it.
inline ThreadState& find_this_thread() {
  ThreadState* thread = &this_thread;
  asm("" : "+r"(thread));
  return *thread;
}

gm_status record_error(const char* routine, gm_status status, const char* message) noexcept;

template <class Body>
gm_status guarded(ThreadState& thread, const char* routine, Body body) noexcept {
  const DefaultArithmetic arithmetic;
  thread.error[0] = '\0';
  try {
    body();
    return GM_SUCCESS;
  } catch (const Failure& failure) {
    return record_error(routine, failure.status(), failure.what());
  } catch (const std::bad_alloc&) {
    return record_error(routine, GM_OUT_OF_MEMORY, "the host is out of memory");
  } catch (const std::exception& error) {  // no thread could be started, or a size was too large
    return record_error(routine, GM_OUT_OF_MEMORY, error.what());
  }
}

template <class Body>
gm_status guarded(const char* routine, Body body) noexcept {
  return guarded(this_thread, routine, body);
}

}  // namespace gm
