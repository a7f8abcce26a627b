__global__ void clear(int* values) {
  values[threadIdx.x] = 0;
}

extern "C" int names_errors() {
  return cudaGetErrorName(cudaSuccess) != nullptr;
}
