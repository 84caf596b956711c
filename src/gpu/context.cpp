#include "gpu/context.h"

#include <map>
#include <memory>

#include "core/lasting.h"
#include "gpu/check.h"

namespace gm::gpu {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<unsigned long long, std::unique_ptr<Context>> contexts;
  std::map<int, ScratchPool> pools;  // by GPU
};

Registry& registry() { return lasting<Registry>(); }

// A build with `make PORTABLE=1` takes every card for one that is not Hopper.
bool is_hopper(const cudaDeviceProp& gpu) {
#ifdef GM_PORTABLE
  constexpr bool kPortable = true;
#else
  constexpr bool kPortable = false;
#endif
  return !kPortable && gpu.major == 9 && gpu.minor == 0;
}

cudaDeviceProp properties_of(int device) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "reading the GPU's properties");
  return properties;
}

}  // namespace

Context::Context(const Driver& driver) : driver_(driver) {
  check(cudaGetDevice(&device_), "finding the current GPU");
  const cudaDeviceProp properties = properties_of(device_);
  card_ = {is_hopper(properties), properties.multiProcessorCount,
           static_cast<int64_t>(properties.totalGlobalMem)};
  scratch_pool_ = &registry().pools.try_emplace(device_, device_).first->second;
}

// A context's id, unlike its address, is never used again.
Context* Context::current(const Driver& driver) {
  thread_local std::pair<unsigned long long, Context*> last;
  unsigned long long id = 0;
  if (driver.context_id(nullptr, &id) != CUDA_SUCCESS) return nullptr;
  if (const auto [last_id, context] = last; context != nullptr && id == last_id) return context;
  const std::lock_guard lock(registry().mutex);
  std::unique_ptr<Context>& context = registry().contexts[id];
  if (!context) context.reset(new Context(driver));
  last = {id, context.get()};
  return context.get();
}

CUfunction Context::function(const void* kernel, size_t shared_bytes) {
  const std::lock_guard lock(mutex_);
  Function& function = functions_[kernel];
  if (function.loaded == nullptr)
    check(cudaGetFuncBySymbol(&function.loaded, kernel), "loading a kernel");
  if (shared_bytes > function.shared_bytes) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(shared_bytes)),
          "loading a kernel");
    function.shared_bytes = shared_bytes;
  }
  return function.loaded;
}

void release_memory(const Queue& queue) {
  queue.context().cublas_handles().forget_streams();
  const std::lock_guard lock(registry().mutex);
  for (auto& [device, pool] : registry().pools) pool.release();
}

std::string describe_gpu() {
  const Queue queue(nullptr, -1, std::nullopt);
  const cudaDeviceProp gpu = properties_of(queue.context().device());
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "reading the driver's version");
  return text(gpu.name, ", compute capability ", gpu.major, ".", gpu.minor, ", ",
              gpu.multiProcessorCount, " multiprocessors, ", gpu.totalGlobalMem >> 20,
              " MiB, driver for CUDA ", driver / 1000, ".", driver % 1000 / 10,
              queue.card().hopper ? "" : "; not Hopper, so large products go to cuBLAS");
}

}  // namespace gm::gpu
