#include <Python.h>

extern "C" int run();

static PyMethodDef methods[] = {
    {"threads", [](PyObject*, PyObject*) { return PyLong_FromLong(run()); }, METH_NOARGS, nullptr},
    {},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_C", nullptr, -1, methods};

PyMODINIT_FUNC PyInit__C() {
  return PyModule_Create(&definition);
}
