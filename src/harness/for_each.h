// Runs a task of tasks.h next to its data.
#pragma once
#include <algorithm>
#include <future>
#include <thread>
#include <vector>

#include "harness/buffer.h"
#include "harness/device.h"

namespace gm::harness {

// Calls task(index) for each index below count, and waits. One call handles about `elements_each`.
template <class Task>
void for_each(Memory memory, int64_t count, const Task& task, int64_t elements_each = 1) {
  if (is_on_gpu(memory)) {
    device::for_each(count, task);
    return;
  }
  constexpr int64_t kElementsWorthAThread = 1 << 16;
  static const int64_t cores = std::max(1U, std::thread::hardware_concurrency());
  const int64_t threads = std::min(cores, count * elements_each / kElementsWorthAThread + 1);
  const auto run_share = [&](int64_t share) {
    const int64_t end = count * (share + 1) / threads;
    for (int64_t index = count * share / threads; index < end; ++index) task(index);
  };
  std::vector<std::future<void>> others;
  for (int64_t share = 1; share < threads; ++share) {
    others.push_back(std::async(std::launch::async, run_share, share));
  }
  run_share(0);
}

}  // namespace gm::harness
