// Keeps fork out of the stretches of a call that would leave the child a lock held for ever.
#pragma once
#include "core/gate.h"

namespace gm {

inline Gate fork_gate;

// While one lives, a fork on another thread waits. They must not nest, nor wait for the GPU.
class NoFork : Inside {
 public:
  explicit NoFork(Gate::Ticket ticket = Gate::kStanding) : Inside(fork_gate, ticket) {
    fork_gate.enter(ticket);
  }
};

// Spans the loading of a library that has fork handlers; later forks do their waiting before they
// run those. A fork cannot wait for the loading itself, as it may hold the lock on the list of
// handlers. Its child is told instead.
class Loading {
 public:
  Loading();
  ~Loading();
  Loading(const Loading&) = delete;
  Loading& operator=(const Loading&) = delete;

 private:
  int exceptions_before_;
  bool alone_;  // no other thread could fork
};

// If so, neither that library nor the dynamic loader may be used.
inline std::atomic<bool> forked_while_loading{false};

}  // namespace gm
