// Stands in for both libcuda and CUPTI. The GPU is an H100, and an image's text says how loading it ends.
#define _GNU_SOURCE
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { kInvalidImage = 200, kNoBinary = 209, kNewPtx = 222, kNoDevice = 100, kLaunchKernel = 307 };

int cuInit(unsigned flags) { return strcmp(getenv("CUDA_VISIBLE_DEVICES"), "0") ? kNoDevice : 0; }
int cuDeviceGet(int* device, int index) { return 0; }
int cuDeviceGetName(char* name, int size, int device) { return !strcpy(name, "NVIDIA H100"); }
int cuDeviceGetAttribute(int* value, int which, int device) { return *value = which == 75 ? 9 : 0, 0; }
int cuDriverGetVersion(int* version) { return *version = atoi(getenv("FAKE_DRIVER_CUDA")), 0; }
int cuDevicePrimaryCtxRetain(void** context, int device) { return 0; }
int cuCtxSetCurrent(void* context) { return 0; }
int cuModuleUnload(void* module) { return 0; }
int cuModuleGetFunctionCount(int* count, void* module) { return *count = 3, 0; }

int cuGetErrorName(int status, const char** name) {
  *name = status == kInvalidImage ? "CUDA_ERROR_INVALID_IMAGE"
          : status == kNoBinary   ? "CUDA_ERROR_NO_BINARY_FOR_GPU"
          : status == kNewPtx     ? "CUDA_ERROR_UNSUPPORTED_PTX_VERSION"
                                  : "CUDA_ERROR_NO_DEVICE";
  return 0;
}

int cuModuleLoadData(void** module, const char* container) {
  const char *entry = container + 16, *image = entry + 48;
  if (*(const uint32_t*)(entry + 28) != 90 || !strcmp(image, "mislabelled")) return kNoBinary;
  if (!strcmp(image, "crash")) abort();
  return !strcmp(image, "corrupt") ? kInvalidImage : !strcmp(image, "new ptx") ? kNewPtx : 0;
}

static void (*subscribed)(void*, int, int, const void*);
static int is_enabled;

int cuptiSubscribe(void** subscriber, void* callback, void* user) { return subscribed = callback, 0; }
int cuptiUnsubscribe(void* subscriber) { return subscribed = 0, 0; }
int cuptiEnableCallback(int on, void* subscriber, int domain, int id) {
  if (domain == 1 && id == kLaunchKernel) is_enabled = on;
  return 0;
}

int cuLaunchKernel(void) {
  int status = 0;
  struct { int site; const char* function; void* parameters; int* status; } data = {1, "", 0, &status};
  if (subscribed && is_enabled) subscribed(0, 1, kLaunchKernel, &data);
  return status;
}
