#ifdef __CUDACC__
__device__ int result;

__global__ void kernel() {
#ifdef __CUDA_ARCH__
  result = __CUDA_ARCH__;
#endif
}

extern "C" int run() {
  kernel<<<1, 1>>>();
  int value = -1;
  if (cudaGetLastError() == cudaSuccess) cudaMemcpyFromSymbol(&value, result, sizeof value);
  return value;
}

#else
extern "C" int run() {
  return 0;
}
#endif

extern "C" int edition() {
  return EDITION;
}
