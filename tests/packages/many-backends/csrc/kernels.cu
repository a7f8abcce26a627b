// Another file defines it, so the device code has to be linked.
extern __device__ float scale(float value);

__global__ void scale_all(float* values) {
  values[threadIdx.x] = scale(values[threadIdx.x]);
}

extern "C" void launch(float* values, int count) {
  scale_all<<<1, count>>>(values);
}
