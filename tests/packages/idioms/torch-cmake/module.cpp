#include <Python.h>

#if EDITION == 90
extern "C" int run();
#else
static int run() {
  return -1;
}
#endif

static PyMethodDef methods[] = {
    {"edition", [](PyObject*, PyObject*) { return PyLong_FromLong(EDITION); }, METH_NOARGS, nullptr},
    {"run", [](PyObject*, PyObject*) { return PyLong_FromLong(run()); }, METH_NOARGS, nullptr},
    {},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_C", nullptr, -1, methods};

PyMODINIT_FUNC PyInit__C() {
  return PyModule_Create(&definition);
}
