// The harness's own use of CUDA, apart from the library's. All of it is on the legacy default
// stream of the current GPU. Without a GPU, all but has_gpu() throw Failure.
#pragma once
#include <cstddef>
#include <functional>

#include "core/shape.h"

namespace gm::harness::device {

bool has_gpu();
size_t free_bytes();

// For pinned, managed and device memory.
void* allocate(Memory memory, size_t bytes);
void deallocate(Memory memory, void* data) noexcept;

// Between any kinds of memory. It may still be running on return, unless one side is ordinary.
void queue_copy(void* to, const void* from, size_t bytes);
void wait();

// The time between two events, around the work that `enqueue` queues. Waits for it.
double seconds_of(const std::function<void()>& enqueue);

// Calls task(index) for each index below count, and waits. The tasks are those of tasks.h.
template <class Task>
void for_each(int64_t count, const Task& task);

}  // namespace gm::harness::device
