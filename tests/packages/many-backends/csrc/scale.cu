__device__ float scale(float value) {
  return 2 * value;
}
