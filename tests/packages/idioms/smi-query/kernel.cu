__device__ int result;

__global__ void kernel() {
  result = EDITION;
}

extern "C" int run() {
  kernel<<<1, 1>>>();
  int value = -1;
  if (cudaGetLastError() == cudaSuccess) cudaMemcpyFromSymbol(&value, result, sizeof value);
  return value;
}

extern "C" int edition() {
  return EDITION;
}
