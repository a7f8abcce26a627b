__device__ int result;

__global__ void kernel() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  result = 2;
#else
  result = 1;
#endif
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
