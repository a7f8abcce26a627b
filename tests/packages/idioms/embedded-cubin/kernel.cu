__device__ int result;

extern "C" __global__ void kernel() {
  result = VALUE;
}
