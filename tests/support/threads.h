// Starts many threads' work at the same moment.
#pragma once
#include <future>
#include <vector>

namespace gm::test {

// Calls body(index) on `count` threads. A failure on any of them fails the test.
template <class Body>
void on_threads(int count, Body body) {
  std::promise<void> start;
  const std::shared_future<void> started = start.get_future();
  std::vector<std::future<void>> threads;
  threads.reserve(count);
  for (int index = 0; index < count; ++index) {
    threads.push_back(std::async(std::launch::async, [=] {
      started.wait();
      body(index);
    }));
  }
  start.set_value();
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace gm::test
