__global__ void clear(int* values) {
  values[threadIdx.x] = 0;
}
