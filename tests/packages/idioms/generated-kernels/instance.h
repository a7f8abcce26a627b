bool enrol(int width, int (*launch)());

static __device__ int result;

static __global__ void kernel() {
  atomicAdd(&result, 1);
}

static int launch() {
  kernel<<<1, WIDTH>>>();
  int value = -1;
  if (cudaGetLastError() == cudaSuccess) cudaMemcpyFromSymbol(&value, result, sizeof value);
  return value;
}

static const bool enrolled = enrol(WIDTH, launch);
