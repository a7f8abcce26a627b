#include <Python.h>
#include <cuda_runtime_api.h>

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "modern"};

PyMODINIT_FUNC PyInit_modern() {
  PyObject* module = PyModule_Create(&definition);
  PyModule_AddIntConstant(module, "gpu", GPU);
  PyModule_AddStringConstant(module, "success", cudaGetErrorName(cudaSuccess));
  return module;
}
