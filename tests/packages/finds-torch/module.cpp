#include <Python.h>
#include <c10/core/DeviceType.h>

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "finds_torch"};

PyMODINIT_FUNC PyInit_finds_torch() {
  PyObject* module = PyModule_Create(&definition);
  PyModule_AddStringConstant(module, "device", c10::DeviceTypeName(c10::DeviceType::CUDA, true).c_str());
  return module;
}
