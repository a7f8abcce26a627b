#include <Python.h>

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

static int devices() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

static PyMethodDef methods[] = {
    {"devices", [](PyObject*, PyObject*) { return PyLong_FromLong(devices()); }, METH_NOARGS, nullptr},
    {"run", [](PyObject*, PyObject*) { return PyLong_FromLong(run()); }, METH_NOARGS, nullptr},
    {},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_C", nullptr, -1, methods};

PyMODINIT_FUNC PyInit__C() {
  return PyModule_Create(&definition);
}
