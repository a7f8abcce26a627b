// Stands in for libcuda and NVML during a build, and says which GPUs there are. CUDA's stub has the rest.
#include "devices.h"

enum { kNoSuchDevice = 101, kBadArgument = 2 };

#define ALSO(name, other) __typeof__(name) other __attribute__((alias(#name)))

int cuInit(void) {
  return 0;
}
ALSO(cuInit, nvmlInit);
ALSO(cuInit, nvmlInit_v2);
ALSO(cuInit, nvmlInitWithFlags);
ALSO(cuInit, nvmlShutdown);

int cuDriverGetVersion(int* version) {
  *version = CUDA_NUMBER;
  return 0;
}
ALSO(cuDriverGetVersion, nvmlSystemGetCudaDriverVersion);
ALSO(cuDriverGetVersion, nvmlSystemGetCudaDriverVersion_v2);

int cuDeviceGetCount(int* count) {
  *count = device_count;
  return 0;
}
ALSO(cuDeviceGetCount, nvmlDeviceGetCount);
ALSO(cuDeviceGetCount, nvmlDeviceGetCount_v2);

int cuDeviceGet(int* device, int index) {
  *device = index;
  return index >= 0 && index < device_count ? 0 : kNoSuchDevice;
}

int cuDeviceGetName(char* name, int size, int index) {
  const struct Device* device = ask_about(index);
  if (device == NULL) return kNoSuchDevice;
  snprintf(name, size, "%s", device->name);
  return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int index) {
  const struct Device* device = ask_about(index);
  if (device == NULL) return kNoSuchDevice;
  *value = attribute_of(device, attribute);
  return 0;
}

int cuDeviceComputeCapability(int* major, int* minor, int index) {
  const struct Device* device = ask_about(index);
  if (device == NULL) return kNoSuchDevice;
  *major = device->major;
  *minor = device->minor;
  return 0;
}

int cuDeviceTotalMem(size_t* bytes, int index) {
  const struct Device* device = ask_about(index);
  if (device == NULL) return kNoSuchDevice;
  *bytes = device->memory_mb << 20;
  return 0;
}
ALSO(cuDeviceTotalMem, cuDeviceTotalMem_v2);

int nvmlSystemGetDriverVersion(char* version, unsigned size) {
  snprintf(version, size, "%s", DRIVER_VERSION);
  return 0;
}

int nvmlDeviceGetHandleByIndex(int index, const struct Device** handle) {
  *handle = ask_about(index);
  return *handle == NULL ? kBadArgument : 0;
}
ALSO(nvmlDeviceGetHandleByIndex, nvmlDeviceGetHandleByIndex_v2);

int nvmlDeviceGetName(const struct Device* device, char* name, unsigned size) {
  snprintf(name, size, "%s", device->name);
  return 0;
}

int nvmlDeviceGetCudaComputeCapability(const struct Device* device, int* major, int* minor) {
  *major = device->major;
  *minor = device->minor;
  return 0;
}

// The three sizes are the total, the free and the used memory.
int nvmlDeviceGetMemoryInfo(const struct Device* device, unsigned long long* sizes) {
  sizes[0] = sizes[1] = device->memory_mb << 20;
  sizes[2] = 0;
  return 0;
}
