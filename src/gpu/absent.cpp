// gpu.h for a build without the CUDA toolkit. No Queue can be made, so nothing that needs one runs.
#include "gpu/gpu.h"
#include "gpu/transfer.h"

namespace gm::gpu {
namespace {

[[noreturn]] void refuse() { fail(GM_NO_BACKEND, "no GPU: ", why_no_gpu()); }

}  // namespace

Location locate(const void* /*pointer*/) { return {Memory::kOrdinary, -1}; }
bool driver_is_loaded() { return false; }
bool cuda_is_started() { return false; }
bool is_capturing(void* /*stream*/) { return false; }
const char* why_no_gpu() { return "this libgpumat was built without the CUDA toolkit"; }

// NOLINTBEGIN(readability-convert-member-functions-to-static,readability-named-parameter)
Queue::Queue(void*, int, std::optional<int64_t>) : stream_(nullptr) { refuse(); }
Queue::~Queue() = default;
const Card& Queue::card() const { refuse(); }
void Queue::wait() const { refuse(); }
void Queue::copy(void*, size_t, const void*, size_t, size_t, size_t) const { refuse(); }
Scratch::Scratch(Queue& queue, int64_t bytes) : queue_(queue), bytes_(bytes) {}
Scratch::~Scratch() = default;
SideStream::SideStream(const Queue&) { refuse(); }
SideStream::~SideStream() = default;
Mark SideStream::mark() { refuse(); }
void SideStream::follow(const Mark&) { refuse(); }
bool Mark::passed() const { refuse(); }
bool is_mapped(const Queue&, void*) { refuse(); }
void pin(const Queue&, void*, size_t) { refuse(); }
void unpin(const Queue&, void*) noexcept {}

template <class Problem>
Outcome run(Queue&, Kernel, const Problem&, Receipt) {
  refuse();
}
#define GM_INSTANTIATE(Problem) template Outcome run(Queue&, Kernel, const Problem&, Receipt);
GM_FOR_EACH_PROBLEM(GM_INSTANTIATE)

gm_certificate read_certificate(const Queue&, const Receipt&) { refuse(); }
void* allocate(const Queue&, size_t) { refuse(); }
void deallocate(const Queue&, void*) { refuse(); }
void release_memory(const Queue&) { refuse(); }
// NOLINTEND(readability-convert-member-functions-to-static,readability-named-parameter)

std::string describe_gpu() { refuse(); }
std::string describe_cublas() { fail(GM_NO_BACKEND, why_no_gpu()); }

}  // namespace gm::gpu
