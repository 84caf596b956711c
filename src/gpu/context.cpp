#include "gpu/context.h"

#include <map>
#include <memory>
#include <utility>

#include "gpu/check.h"
#include "gpu/driver.h"

namespace gm::gpu {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<unsigned long long, std::unique_ptr<Context>> contexts;
};

Registry& registry() {
  static Registry& all = *new Registry;  // never destroyed: calls may come from atexit
  return all;
}

cudaDeviceProp properties_of(int device) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "reading the GPU's properties");
  return properties;
}

cudaMemPool_t make_pool(int device, int64_t cap) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  properties.maxSize = cap;
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "making the scratch pool");
  // By default a pool shrinks at every synchronisation, and growing it again takes milliseconds.
  uint64_t keep = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep),
        "making the scratch pool");
  return pool;
}

}  // namespace

Context::Context() {
  check(cudaGetDevice(&device_), "finding the current GPU");
  const cudaDeviceProp properties = properties_of(device_);
  card_ = {properties.major == 9 && properties.minor == 0, properties.multiProcessorCount,
           static_cast<int64_t>(properties.totalGlobalMem)};
}

// A context's id, unlike its address, is never used again.
Context* Context::current() {
  thread_local unsigned long long last_id = 0;
  thread_local Context* last = nullptr;
  unsigned long long id = 0;
  if (loaded_driver()->context_id(nullptr, &id) != CUDA_SUCCESS) return nullptr;
  if (last != nullptr && id == last_id) return last;
  const std::lock_guard lock(registry().mutex);
  std::unique_ptr<Context>& context = registry().contexts[id];
  if (!context) context.reset(new Context);
  last_id = id;
  return last = context.get();
}

void* Context::take_scratch(int64_t bytes, int64_t cap, cudaStream_t stream) {
  const std::lock_guard lock(mutex_);
  if (pool_ == nullptr || cap != pool_cap_) {
    // CUDA keeps a destroyed pool until what was taken from it has been given back.
    if (pool_ != nullptr) cudaMemPoolDestroy(std::exchange(pool_, nullptr));
    pool_ = make_pool(device_, cap);
    pool_cap_ = cap;
  }
  void* data = nullptr;
  const cudaError_t error = cudaMallocFromPoolAsync(&data, bytes, pool_, stream);
  if (error == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check(error, "taking scratch memory");
  return data;
}

void Context::trim_scratch() {
  const std::lock_guard lock(mutex_);
  if (pool_ != nullptr) cudaMemPoolDestroy(std::exchange(pool_, nullptr));
}

void Context::allow_shared_memory(const void* kernel, size_t bytes) {
  const std::lock_guard lock(mutex_);
  if (kernels_with_shared_memory_.count(kernel) != 0) return;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(bytes)),
        "loading a kernel");
  kernels_with_shared_memory_.insert(kernel);
}

void release_memory() {
  if (!cuda_is_started()) return;
  const std::lock_guard lock(registry().mutex);
  for (const auto& [id, context] : registry().contexts) {
    if (context) context->trim_scratch();
  }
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
