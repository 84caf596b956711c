/* A CUDA driver with MOCK_GPUS cards of 80 GB, as far as counting them goes. */
#include <stdlib.h>

int cuInit(unsigned flags) { return 0; }

int cuDeviceGetCount(int* count) {
  const char* gpus = getenv("MOCK_GPUS");
  *count = gpus == NULL ? 0 : atoi(gpus);
  return 0;
}

int cuDeviceTotalMem_v2(size_t* bytes, int device) {
  *bytes = 80000000000;
  return 0;
}
