// Stands in for src/gpu, so that the real pipeline runs without a GPU. Queued work is put off, and
// the streams take turns at random, so a missing wait gives a wrong result. Each thread has its
// own.
#pragma once
#include <cstdint>
#include <functional>
#include <random>

namespace gm::test {

enum class Fault : uint8_t {
  kRefusal,  // one call fails, and what is queued goes on
  kCrash,    // a copy leaves rubbish, nothing more runs, and every later call fails
};

struct FakeGpu {
  int64_t free_bytes = INT64_MAX;
  bool maps_pinned_memory = true;
  // Every call and every piece of queued work is an event. This one fails, counting from 0.
  int64_t failing_event = -1;
  Fault fault = Fault::kCrash;
  std::minstd_rand random{1};

  int64_t events = 0;
  int64_t bytes_copied = 0;
  int64_t kernels = 0;
  int64_t most_scratch = 0;
  bool crashed = false;

  bool failed() const { return failing_event >= 0 && events > failing_event; }
};

// This thread's. Assign to it between calls.
FakeGpu& fake_gpu();

// Queues work of the program's own on the default stream.
void queue_callers_work(const std::function<void()>& work);

// Whether a copy since the last question has touched these bytes.
bool gpu_copied(const void* first, const void* end);

int64_t pinned_bytes();
int64_t most_pinned_bytes();

}  // namespace gm::test
