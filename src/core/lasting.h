// The library's process-wide objects.
#pragma once
#include <atomic>
#include <memory>

namespace gm {

// Threads that race each make a T, and all but one are dropped.
template <class T>
[[gnu::cold, gnu::noinline]] T& make_the_one(std::atomic<T*>& the_one) {
  auto made = std::make_unique<T>();
  T* found = nullptr;
  return the_one.compare_exchange_strong(found, made.get()) ? *made.release() : *found;
}

// The one T, made on first need. It is never destroyed, because calls may come from atexit. A
// static variable would be made under a lock, which a forked child might inherit held.
template <class T>
T& lasting() {
  static std::atomic<T*> the_one{nullptr};
  T* found = the_one.load(std::memory_order_acquire);
  return found != nullptr ? *found : make_the_one(the_one);
}

}  // namespace gm
