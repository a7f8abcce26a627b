#include <Python.h>
#include <cuda_bf16.h>

__device__ int result;

__global__ void kernel() {
#if EDITION >= 80
  result = __bfloat162float(__float2bfloat16(257.0f));
#else
  result = 257;
#endif
}

extern "C" int run() {
  kernel<<<1, 1>>>();
  int value = -1;
  if (cudaGetLastError() == cudaSuccess) cudaMemcpyFromSymbol(&value, result, sizeof value);
  return value;
}

static PyMethodDef methods[] = {
    {"edition", [](PyObject*, PyObject*) { return PyLong_FromLong(EDITION); }, METH_NOARGS, nullptr},
    {"run", [](PyObject*, PyObject*) { return PyLong_FromLong(run()); }, METH_NOARGS, nullptr},
    {},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_C", nullptr, -1, methods};

PyMODINIT_FUNC PyInit__C() {
  return PyModule_Create(&definition);
}
