#include <cstdio>

int main() {
  int count = 0;
  cudaDeviceProp first;
  if (cudaGetDeviceCount(&count) != cudaSuccess || count < 1) return 1;
  if (cudaGetDeviceProperties(&first, 0) != cudaSuccess) return 2;
  std::printf("%d%d", first.major, first.minor);
}
