#include <Python.h>

__device__ int result;

__global__ void kernel() {
  result = RESIDENT_WARPS;
}

extern "C" int run() {
  kernel<<<1, 1>>>();
  int value = -1;
  if (cudaGetLastError() == cudaSuccess) cudaMemcpyFromSymbol(&value, result, sizeof value);
  return value;
}

static PyMethodDef methods[] = {
    {"edition", [](PyObject*, PyObject*) { return PyLong_FromLong(EDITION); }, METH_NOARGS, nullptr},
    {"warps", [](PyObject*, PyObject*) { return PyLong_FromLong(RESIDENT_WARPS); }, METH_NOARGS, nullptr},
    {"bf16", [](PyObject*, PyObject*) { return PyLong_FromLong(BF16); }, METH_NOARGS, nullptr},
    {"known", [](PyObject*, PyObject*) { return PyLong_FromLong(KNOWN_TO_TORCH); }, METH_NOARGS, nullptr},
    {"run", [](PyObject*, PyObject*) { return PyLong_FromLong(run()); }, METH_NOARGS, nullptr},
    {},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_C", nullptr, -1, methods};

PyMODINIT_FUNC PyInit__C() {
  return PyModule_Create(&definition);
}
