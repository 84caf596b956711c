#include "gpu/driver.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <atomic>

#include "gpu/gpu.h"

namespace gm::gpu {
namespace {

// CUDA does not survive a fork once it has been started.
std::atomic<bool> started_before_fork{false};
std::atomic<bool> is_forked_child{false};
[[gnu::constructor]] void watch_for_forks() {
  pthread_atfork([] { started_before_fork = cuda_is_started(); }, nullptr,
                 [] { is_forked_child = is_forked_child || started_before_fork; });
}

unsigned long long libraries_loaded_so_far() {
  unsigned long long count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* out) {
        *static_cast<unsigned long long*>(out) = info->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

template <class Function>
bool find(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  return function != nullptr;
}

const Driver* look_for_driver() {
  void* library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return nullptr;
  static Driver driver;
  static const bool complete = find(library, "cuPointerGetAttributes", driver.pointer_attributes) &&
                               find(library, "cuCtxGetCurrent", driver.current_context) &&
                               find(library, "cuCtxSetCurrent", driver.set_context) &&
                               find(library, "cuCtxGetId", driver.context_id);
  return complete ? &driver : nullptr;
}

const char* start_cuda() {
  int version = 0;
  if (cudaDriverGetVersion(&version) != cudaSuccess || version == 0) {
    return "the NVIDIA driver (libcuda.so.1) is not installed";
  }
  int devices = 0;
  const cudaError_t error = cudaGetDeviceCount(&devices);
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

}  // namespace

const Driver* loaded_driver() {
  static std::atomic<const Driver*> found{nullptr};
  static std::atomic<unsigned long long> absent_at{0};
  if (is_forked_child.load(std::memory_order_relaxed)) return nullptr;
  if (const Driver* driver = found) return driver;
  // A failing dlopen takes 25 us, so look again only after some library has been loaded.
  const unsigned long long loads = libraries_loaded_so_far();
  if (loads == absent_at) return nullptr;
  const Driver* driver = look_for_driver();
  if (driver == nullptr) {
    absent_at = loads;
  } else {
    found = driver;
  }
  return driver;
}

bool driver_is_loaded() { return loaded_driver() != nullptr; }

bool cuda_is_started() {
  const Driver* driver = loaded_driver();
  CUcontext context = nullptr;
  return driver != nullptr && driver->current_context(&context) == CUDA_SUCCESS;
}

const char* why_no_gpu() {
  if (is_forked_child) return "CUDA cannot be used after a fork";
  static const char* const reason = start_cuda();
  return reason;
}

Location locate(const void* pointer) {
  const Driver* driver = loaded_driver();
  if (driver == nullptr) return {Memory::kOrdinary, -1};
  unsigned type = 0;
  unsigned managed = 0;
  int device = -1;
  std::array names{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<void*, 3> values{&type, &managed, &device};
  // This fails before CUDA is started, when every pointer is ordinary.
  const CUresult result = driver->pointer_attributes(names.size(), names.data(), values.data(),
                                                     reinterpret_cast<CUdeviceptr>(pointer));
  if (result != CUDA_SUCCESS) return {Memory::kOrdinary, -1};
  if (managed != 0) return {Memory::kManaged, -1};
  if (type == CU_MEMORYTYPE_DEVICE) return {Memory::kDevice, device};
  return {type == CU_MEMORYTYPE_HOST ? Memory::kPinned : Memory::kOrdinary, -1};
}

}  // namespace gm::gpu
