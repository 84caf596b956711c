#include <cuda_runtime.h>

#include <algorithm>

#include "gpu/check.h"
#include "harness/device.h"
#include "harness/tasks.h"

namespace gm::harness::device {
namespace {

using gpu::check;

template <class Task>
__global__ void run_tasks(int64_t count, Task task) {
  const int64_t threads = int64_t{gridDim.x} * blockDim.x;
  for (int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += threads) task(i);
}

cudaEvent_t new_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "creating an event");
  return event;
}

}  // namespace

bool has_gpu() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

size_t free_bytes() {
  size_t free = 0;
  size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "asking for free memory");
  return free;
}

void* allocate(Memory memory, size_t bytes) {
  if (!has_gpu()) {
    fail(GM_NO_BACKEND, kMemoryNames[static_cast<int>(memory)], " memory needs a GPU");
  }
  void* data = nullptr;
  if (memory == Memory::kPinned) {
    check(cudaMallocHost(&data, bytes), "allocating pinned memory");
  } else if (memory == Memory::kManaged) {
    check(cudaMallocManaged(&data, bytes), "allocating managed memory");
  } else {
    check(cudaMalloc(&data, bytes), "allocating device memory");
  }
  return data;
}

void deallocate(Memory memory, void* data) noexcept {
  if (memory == Memory::kPinned) {
    cudaFreeHost(data);
  } else {
    cudaFree(data);
  }
}

void queue_copy(void* to, const void* from, size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, nullptr), "copying");
}

void wait() { check(cudaStreamSynchronize(nullptr), "waiting for the GPU"); }

double seconds_of(const std::function<void()>& enqueue) {
  static cudaEvent_t start = new_event();
  static cudaEvent_t stop = new_event();
  check(cudaEventRecord(start, nullptr), "starting a timer");
  enqueue();
  check(cudaEventRecord(stop, nullptr), "stopping a timer");
  check(cudaEventSynchronize(stop), "waiting for the GPU");
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, stop), "reading a timer");
  return milliseconds / 1e3;
}

template <class Task>
void for_each(int64_t count, const Task& task) {
  constexpr int64_t kThreads = 128;
  constexpr int64_t kMostBlocks = 1 << 16;
  const auto blocks =
      static_cast<unsigned>(std::clamp(ceil_div(count, kThreads), int64_t{1}, kMostBlocks));
  cudaGetLastError();  // an earlier failure, already reported, is not this launch's
  run_tasks<<<blocks, kThreads>>>(count, task);
  check(cudaGetLastError(), "launching a kernel of the harness");
  wait();
}

#define GM_INSTANTIATE(Task) template void for_each(int64_t, const Task&);
GM_FOR_EACH_TASK(GM_INSTANTIATE)

}  // namespace gm::harness::device
