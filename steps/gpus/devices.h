// The cell's GPUs. The compile step defines DEVICES, DRIVER_VERSION, CUDA_NUMBER and QUESTIONS.
#include <stdio.h>

static const struct Device {
  const char* name;
  int major, minor;
  unsigned long long memory_mb;
} devices[] = {DEVICES};
static const int device_count = sizeof devices / sizeof *devices;

// Notes that the build asked about this device. Null if there is none of that index.
static const struct Device* ask_about(int index) {
  if (index < 0 || index >= device_count) return NULL;
  FILE* file = fopen(QUESTIONS, "a");
  if (file != NULL) {
    fprintf(file, "%d\n", index);
    fclose(file);
  }
  return &devices[index];
}

// The driver and the runtime number their attributes alike.
static int attribute_of(const struct Device* device, int attribute) {
  enum { kThreads = 1, kWarp = 10, kProcessors = 16, kMajor = 75, kMinor = 76 };
  if (attribute == kMajor) return device->major;
  if (attribute == kMinor) return device->minor;
  return attribute == kThreads ? 1024 : attribute == kWarp ? 32 : attribute == kProcessors ? 108 : 0;
}
