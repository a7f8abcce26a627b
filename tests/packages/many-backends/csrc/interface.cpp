#ifdef BUILD_CUDA
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cusparse.h>
#endif

// Calls each library in a way that needs no GPU.
extern "C" int libraries_that_answer() {
#ifdef BUILD_CUDA
  int major = 0;
  return (cublasGetProperty(MAJOR_VERSION, &major) == CUBLAS_STATUS_SUCCESS) + (cublasLtGetVersion() > 0) +
         (cusparseGetProperty(MAJOR_VERSION, &major) == CUSPARSE_STATUS_SUCCESS);
#else
  return 0;
#endif
}
