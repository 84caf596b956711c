// Keeps fork out of the stretches of a call that would leave the child a lock held for ever.
#pragma once

namespace gm {

// While one lives, a fork on another thread waits. They must not nest, nor wait for the GPU.
class NoFork {
 public:
  NoFork();
  ~NoFork();
  NoFork(const NoFork&) = delete;
  NoFork& operator=(const NoFork&) = delete;

 private:
  bool locked_;
};

// Makes a fork do that waiting before it runs the fork handlers of the libraries loaded so far.
void guard_fork_handlers();

}  // namespace gm
