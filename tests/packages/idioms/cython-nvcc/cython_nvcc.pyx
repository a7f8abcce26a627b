cimport numpy

numpy.import_array()

cdef extern from *:
    """
    extern "C" int run();
    """
    int c_run "run"()


def size(numpy.ndarray array):
    return numpy.PyArray_SIZE(array)


def run():
    return c_run()
