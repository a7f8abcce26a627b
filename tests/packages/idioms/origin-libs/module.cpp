#include <Python.h>

int engine_block();
int engine_run();

static PyMethodDef methods[] = {
    {"block", [](PyObject*, PyObject*) { return PyLong_FromLong(engine_block()); }, METH_NOARGS, nullptr},
    {"run", [](PyObject*, PyObject*) { return PyLong_FromLong(engine_run()); }, METH_NOARGS, nullptr},
    {},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_C", nullptr, -1, methods};

PyMODINIT_FUNC PyInit__C() {
  return PyModule_Create(&definition);
}
