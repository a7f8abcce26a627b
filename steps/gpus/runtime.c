// Linked, by --wrap, into a program that asks CUDA's runtime about GPUs. Outside a build it changes nothing.
#include <cuda_runtime_api.h>
#include <string.h>
#include <unistd.h>

#include "devices.h"

#define PASTE(prefix, name) prefix##name
// In two steps, because the header may rename a function.
#define WRAPPED(name) PASTE(__wrap_, name)
#define REAL(name) PASTE(__real_, name)
#define OUTSIDE_A_BUILD(name, ...)   \
  extern __typeof__(name) REAL(name); \
  if (access(QUESTIONS, W_OK) != 0) return REAL(name)(__VA_ARGS__)

static int current;

cudaError_t WRAPPED(cudaDriverGetVersion)(int* version) {
  OUTSIDE_A_BUILD(cudaDriverGetVersion, version);
  *version = CUDA_NUMBER;
  return cudaSuccess;
}

cudaError_t WRAPPED(cudaGetDeviceCount)(int* count) {
  OUTSIDE_A_BUILD(cudaGetDeviceCount, count);
  *count = device_count;
  return cudaSuccess;
}

cudaError_t WRAPPED(cudaGetDevice)(int* index) {
  OUTSIDE_A_BUILD(cudaGetDevice, index);
  *index = current;
  return cudaSuccess;
}

cudaError_t WRAPPED(cudaSetDevice)(int index) {
  OUTSIDE_A_BUILD(cudaSetDevice, index);
  if (index < 0 || index >= device_count) return cudaErrorInvalidDevice;
  current = index;
  return cudaSuccess;
}

cudaError_t WRAPPED(cudaDeviceGetAttribute)(int* value, enum cudaDeviceAttr attribute, int index) {
  OUTSIDE_A_BUILD(cudaDeviceGetAttribute, value, attribute, index);
  const struct Device* device = ask_about(index);
  if (device == NULL) return cudaErrorInvalidDevice;
  *value = attribute_of(device, attribute);
  return cudaSuccess;
}

cudaError_t WRAPPED(cudaGetDeviceProperties)(struct cudaDeviceProp* properties, int index) {
  OUTSIDE_A_BUILD(cudaGetDeviceProperties, properties, index);
  const struct Device* device = ask_about(index);
  if (device == NULL) return cudaErrorInvalidDevice;
  memset(properties, 0, sizeof *properties);
  snprintf(properties->name, sizeof properties->name, "%s", device->name);
  properties->major = device->major;
  properties->minor = device->minor;
  properties->totalGlobalMem = device->memory_mb << 20;
  properties->maxThreadsPerBlock = attribute_of(device, cudaDevAttrMaxThreadsPerBlock);
  properties->warpSize = attribute_of(device, cudaDevAttrWarpSize);
  properties->multiProcessorCount = attribute_of(device, cudaDevAttrMultiProcessorCount);
  return cudaSuccess;
}
