#include <iostream>

int main() {
  cudaDeviceProp properties{};
  cudaGetDeviceProperties(&properties, 0);
  std::cout << properties.major << properties.minor;
}
