// A libcuda.so.1 with two GPUs, as far as telling where an address lies goes.
#include "cuda/mock_driver.h"

#include <cuda.h>

constexpr CUresult kNotStarted = CUDA_ERROR_NOT_INITIALIZED;

// NOLINTBEGIN(readability-named-parameter,readability-non-const-parameter,readability-inconsistent-*)
extern "C" {

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* names, void** values,
                                CUdeviceptr address) {
  const auto gpu = static_cast<int64_t>(address / gm::test::kMockGpuBytes) - 1;
  if (gpu == gm::test::kMockGpuAfterShutdown) return CUDA_ERROR_DEINITIALIZED;
  const bool on_gpu = gpu < gm::test::kMockGpuAfterShutdown;
  for (unsigned i = 0; i < count; ++i) {
    int& value = *static_cast<int*>(values[i]);
    value = 0;
    if (on_gpu && names[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) value = CU_MEMORYTYPE_DEVICE;
    if (on_gpu && names[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) value = static_cast<int>(gpu);
  }
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext*) { return kNotStarted; }
CUresult cuCtxGetDevice(CUdevice*) { return kNotStarted; }
CUresult cuCtxGetId(CUcontext, unsigned long long*) { return kNotStarted; }
CUresult cuCtxPushCurrent(CUcontext) { return kNotStarted; }
CUresult cuCtxPopCurrent(CUcontext*) { return kNotStarted; }
CUresult cuDevicePrimaryCtxRetain(CUcontext*, CUdevice) { return kNotStarted; }
CUresult cuDevicePrimaryCtxRelease(CUdevice) { return kNotStarted; }
CUresult cuLaunchKernelEx(const CUlaunchConfig*, CUfunction, void**, void**) { return kNotStarted; }
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode*) { return kNotStarted; }
CUresult cuStreamGetId(CUstream, unsigned long long*) { return kNotStarted; }
CUresult cuStreamIsCapturing(CUstream, CUstreamCaptureStatus*) { return kNotStarted; }
}
// NOLINTEND(readability-named-parameter,readability-non-const-parameter,readability-inconsistent-*)
