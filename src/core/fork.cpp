#include "core/fork.h"

#include <ext/atomicity.h>

#include <exception>
#include <thread>

#include "core/no_cancel.h"

namespace gm {
namespace {

// The handlers are registered at the start and after each load. Only the outermost pair acts.
thread_local int handlers_entered = 0;
std::atomic<int> loads_begun{0};

void before_fork() {
  if (handlers_entered++ == 0) fork_gate.close(std::chrono::seconds::max());
}

void after_fork_in_parent() {
  if (--handlers_entered == 0) fork_gate.open();
}

void after_fork_in_child() {
  if (handlers_entered == 0) return;
  if (handlers_entered <= loads_begun) forked_while_loading = true;
  handlers_entered = 0;
  fork_gate.reset();
}

// A fork runs the latest handlers first.
[[gnu::constructor]] void register_handlers() {
  pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

}  // namespace

Loading::Loading()
    : exceptions_before_(std::uncaught_exceptions()), alone_(__gnu_cxx::__is_single_threaded()) {
  ++loads_begun;
}

Loading::~Loading() {
  if (std::uncaught_exceptions() > exceptions_before_) {
    --loads_begun;
    return;
  }
  register_handlers();
  if (alone_) return;
  // A fork that began just now runs the new library's handler first, and from glibc 2.36 nothing
  // shows that it is under way. This gives it time to get past that.
  const NoCancel no_cancel;
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

}  // namespace gm
