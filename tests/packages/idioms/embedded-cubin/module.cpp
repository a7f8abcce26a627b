#include <Python.h>

#include "cubin.inc"

static PyObject* image(PyObject*, PyObject*) {
  return PyBytes_FromStringAndSize(reinterpret_cast<const char*>(cubin), sizeof cubin);
}

static PyMethodDef methods[] = {{"image", image, METH_NOARGS, nullptr}, {}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_C", nullptr, -1, methods};

PyMODINIT_FUNC PyInit__C() {
  return PyModule_Create(&definition);
}
