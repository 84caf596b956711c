// The library's process-wide objects.
#pragma once
#include <atomic>
#include <memory>

namespace gm {

// The one T, made on first need. It is never destroyed, because calls may come from atexit. A
// static variable would be made under a lock, which a forked child might inherit held. Here threads
// that race each make a T, and all but one are dropped.
template <class T>
T& lasting() {
  static std::atomic<T*> the_one{nullptr};
  T* found = the_one.load(std::memory_order_acquire);
  if (found != nullptr) return *found;
  auto made = std::make_unique<T>();
  return the_one.compare_exchange_strong(found, made.get()) ? *made.release() : *found;
}

}  // namespace gm
