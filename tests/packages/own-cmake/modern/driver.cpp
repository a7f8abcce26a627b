#include <cuda.h>

extern "C" int start() {
  return cuInit(0);
}
