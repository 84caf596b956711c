#include "core/fork.h"

#include <pthread.h>

namespace gm {
namespace {

// It prefers the fork, which busy threads would otherwise starve.
pthread_rwlock_t gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
// The handlers may be registered several times. Only the outermost pair acts.
thread_local int handlers_entered = 0;

void before_fork() {
  if (handlers_entered++ == 0) pthread_rwlock_wrlock(&gate);
}

void after_fork_in_parent() {
  if (--handlers_entered == 0) pthread_rwlock_unlock(&gate);
}

void after_fork_in_child() {
  --handlers_entered;
  gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;  // its waiting threads are gone
}

}  // namespace

// Locking fails in a fork handler, whose thread holds the gate already.
NoFork::NoFork() : locked_(pthread_rwlock_rdlock(&gate) == 0) {}

NoFork::~NoFork() {
  if (locked_) pthread_rwlock_unlock(&gate);
}

// A fork runs the latest handlers first.
[[gnu::constructor]] void guard_fork_handlers() {
  pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

}  // namespace gm
