#include <Python.h>

// Python.h has to come first.
#include <algorithm>

__device__ int result;

__global__ void kernel() {
#if __CUDA_ARCH__ >= 800 && __CUDA_ARCH__ < 900
  result = __reduce_add_sync(1, 42);
#endif
}

extern "C" int run() {
  kernel<<<1, 1>>>();
  int value = -1;
  if (cudaGetLastError() == cudaSuccess) cudaMemcpyFromSymbol(&value, result, sizeof value);
  return value;
}

static PyMethodDef methods[] = {
    {"compiled_for", [](PyObject*, PyObject*) { return PyLong_FromLong(std::max({__CUDA_ARCH_LIST__, 0})); },
     METH_NOARGS, nullptr},
    {"run", [](PyObject*, PyObject*) { return PyLong_FromLong(run()); }, METH_NOARGS, nullptr},
    {},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_C", nullptr, -1, methods};

PyMODINIT_FUNC PyInit__C() {
  return PyModule_Create(&definition);
}
