#include <Python.h>
#include <cuda.h>

__device__ int result;

__global__ void kernel() {
  result = 42;
}

extern "C" int run() {
  kernel<<<1, 1>>>();
  int value = -1;
  if (cudaGetLastError() == cudaSuccess) cudaMemcpyFromSymbol(&value, result, sizeof value);
  return value;
}

static int major_of_device() {
  int value = -1;
  if (cuInit(0) == CUDA_SUCCESS)
    cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
  return value;
}

static PyMethodDef methods[] = {
    {"major", [](PyObject*, PyObject*) { return PyLong_FromLong(major_of_device()); }, METH_NOARGS, nullptr},
    {"run", [](PyObject*, PyObject*) { return PyLong_FromLong(run()); }, METH_NOARGS, nullptr},
    {},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "driver_link_cpp", nullptr, -1, methods};

PyMODINIT_FUNC PyInit_driver_link_cpp() {
  return PyModule_Create(&definition);
}
