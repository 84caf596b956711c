#include "gpu/driver.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>

#include "core/fork.h"
#include "core/lasting.h"
#include "gpu/gpu.h"

namespace gm::gpu {
namespace {

constexpr const char* kForked = "CUDA cannot be used after a fork";
constexpr const char* kShutDown = "CUDA has shut down";

// CUDA does not survive a fork once it has been started, or while it is starting.
std::atomic<int> threads_starting_cuda{0};
std::atomic<bool> started_before_fork{false};
std::atomic<bool> forked_after_start{false};
[[gnu::constructor]] void watch_for_forks() {
  pthread_atfork([] { started_before_fork = threads_starting_cuda > 0 || cuda_is_started(); },
                 nullptr, [] { forked_after_start = forked_after_start || started_before_fork; });
}

bool is_forked_child() { return forked_after_start || forked_while_loading; }

// The runtime registers its exit handlers as the library is loaded, next to this one. They
// unload the kernels.
std::atomic<bool> runtime_is_gone{false};
[[gnu::constructor]] void watch_for_exit() {
  std::atexit([] { runtime_is_gone = true; });
}

unsigned long long libraries_loaded_so_far() {
  const NoFork no_fork;  // a child does not reset the lock on the loader's list
  unsigned long long count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* out) {
        *static_cast<unsigned long long*>(out) = info->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

void* open_loaded_driver() { return dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD); }

struct FoundDriver : Driver {
  template <class Function>
  bool find(const char* name, Function& function) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    return function != nullptr;
  }

  void* library = open_loaded_driver();
  bool complete =
      find("cuPointerGetAttributes", pointer_attributes) &&
      find("cuCtxGetCurrent", current_context) && find("cuCtxGetDevice", current_device) &&
      find("cuCtxPushCurrent_v2", push_context) && find("cuCtxPopCurrent_v2", pop_context) &&
      find("cuDevicePrimaryCtxRetain", retain_primary) &&
      find("cuDevicePrimaryCtxRelease_v2", release_primary) && find("cuCtxGetId", context_id) &&
      find("cuStreamIsCapturing", is_capturing) && find("cuStreamGetId", stream_id) &&
      find("cuThreadExchangeStreamCaptureMode", exchange_capture_mode) &&
      find("cuLaunchKernelEx", launch);
};

std::atomic<const Driver*> found_driver{nullptr};
std::atomic<unsigned long long> absent_at{0};  // a count of loads

[[gnu::noinline]] bool look_for_driver(unsigned long long loads) {
  if (open_loaded_driver() == nullptr || !lasting<FoundDriver>().complete) {
    absent_at = loads;
    return false;
  }
  found_driver = &lasting<FoundDriver>();
  return true;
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

struct Start {
  Start() {
    const NoCancel no_cancel;
    ++threads_starting_cuda;
    why_failed = start_cuda();
    --threads_starting_cuda;
  }
  const char* why_failed;
};

// For when the driver can no longer tell. Taking GPU memory for ordinary would end in a fault, so
// the kernel is asked to read a byte of it.
Location require_ordinary(const void* pointer, const char* why) {
  char byte = 0;
  const iovec to{&byte, 1};
  const iovec from{const_cast<void*>(pointer), 1};
  if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) < 0 && errno == EFAULT) {
    fail(GM_DEVICE_ERROR, "the array at ", pointer, " is not in host memory, and ", why);
  }
  return {Memory::kOrdinary, -1};
}

}  // namespace

const Driver* loaded_driver() {
  if (is_forked_child()) return nullptr;
  if (const Driver* driver = found_driver) return driver;
  return driver_is_loaded() ? found_driver.load() : nullptr;
}

bool driver_is_loaded() {
  if (found_driver != nullptr || is_forked_child()) return true;
  // A failing dlopen takes 25 us, so look again only after some library has been loaded.
  const unsigned long long loads = libraries_loaded_so_far();
  return loads != absent_at && look_for_driver(loads);
}

bool cuda_is_started() {
  const Driver* driver = loaded_driver();
  CUcontext context = nullptr;
  return driver != nullptr && driver->current_context(&context) == CUDA_SUCCESS;
}

bool is_capturing(void* stream) {
  const Driver* driver = stream == nullptr ? nullptr : loaded_driver();
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return driver != nullptr &&
         driver->is_capturing(static_cast<CUstream>(stream), &status) == CUDA_SUCCESS &&
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

const char* why_no_gpu() {
  if (is_forked_child()) return kForked;
  return runtime_is_gone ? kShutDown : lasting<Start>().why_failed;
}

Location locate(const void* pointer) {
  if (is_forked_child()) return require_ordinary(pointer, kForked);
  const Driver* driver = loaded_driver();
  if (driver == nullptr) return {Memory::kOrdinary, -1};
  // The runtime's context went with it, and the driver takes that one's memory for ordinary.
  if (runtime_is_gone) return require_ordinary(pointer, kShutDown);
  unsigned type = 0;
  unsigned managed = 0;
  int device = -1;
  std::array names{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<void*, 3> values{&type, &managed, &device};
  const CUresult result = driver->pointer_attributes(names.size(), names.data(), values.data(),
                                                     reinterpret_cast<CUdeviceptr>(pointer));
  if (result == CUDA_ERROR_NOT_INITIALIZED) return {Memory::kOrdinary, -1};
  if (result != CUDA_SUCCESS) {
    return require_ordinary(pointer,
                            result == CUDA_ERROR_DEINITIALIZED ? kShutDown : "CUDA has failed");
  }
  if (managed != 0) return {Memory::kManaged, -1};
  if (type == CU_MEMORYTYPE_DEVICE) return {Memory::kDevice, device};
  return {type == CU_MEMORYTYPE_HOST ? Memory::kPinned : Memory::kOrdinary, -1};
}

}  // namespace gm::gpu
