__global__ void child(int* value) {
  *value = 1;
}

// A launch from the device needs libcudadevrt.
__global__ void parent(int* value) {
  child<<<1, 1>>>(value);
}
