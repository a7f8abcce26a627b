__device__ int result;

__global__ void kernel() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  result = 128;
#else
  result = 64;
#endif
}

extern "C" int run() {
  kernel<<<1, 1>>>();
  int value = -1;
  if (cudaGetLastError() == cudaSuccess) cudaMemcpyFromSymbol(&value, result, sizeof value);
  return value;
}

// The tile of the kernel that a GPU will run, or 0 if there is none for it.
extern "C" int tile(int major) {
  constexpr int targets[] = {__CUDA_ARCH_LIST__};
  for (int target : targets) {
    if (target / 100 == major) return major == 9 ? 128 : 64;
  }
  return 0;
}
