// device.h and the cuBLAS peers, for a build without the CUDA toolkit.
#include "core/failure.h"
#include "harness/device.h"
#include "harness/peers.h"
#include "harness/tasks.h"

namespace gm::harness {
namespace {

[[noreturn]] void refuse() {
  fail(GM_NO_BACKEND, "this needs a GPU, but the program was built without the CUDA toolkit");
}

}  // namespace

// NOLINTBEGIN(readability-named-parameter)
namespace device {

bool has_gpu() { return false; }
size_t free_bytes() { refuse(); }
void* allocate(Memory, size_t) { refuse(); }
void deallocate(Memory, void*) noexcept {}
void queue_copy(void*, const void*, size_t) { refuse(); }
void wait() { refuse(); }
double seconds_of(const std::function<void()>&) { refuse(); }

template <class Task>
void for_each(int64_t, const Task&) {
  refuse();
}
#define GM_INSTANTIATE_TASK(Task) template void for_each(int64_t, const Task&);
GM_FOR_EACH_TASK(GM_INSTANTIATE_TASK)

}  // namespace device

template <class T>
void Cublas<T>::run(const Product<T>&) {
  refuse();
}
template <class T>
void Cublas<T>::run(const Hadamard<T>&) {
  refuse();
}
template <class T>
void Cublas<T>::run(const Dot<T>&) {
  refuse();
}
template <class T>
void Cublas<T>::run_xt(const Product<T>&) {
  refuse();
}
// NOLINTEND(readability-named-parameter)

#define GM_INSTANTIATE(T) template struct Cublas<T>;
GM_FOR_EACH_TYPE(GM_INSTANTIATE)

}  // namespace gm::harness
