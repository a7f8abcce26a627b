cmake_minimum_required(VERSION 3.26)
project(cmake_try_run LANGUAGES CXX CUDA)

try_run(status compiled SOURCES ${PROJECT_SOURCE_DIR}/probe.cu RUN_OUTPUT_VARIABLE sm)
if(NOT compiled OR NOT status EQUAL 0)
  set(sm 75)
endif()

add_library(kernels SHARED kernel.cu)
set_target_properties(kernels PROPERTIES CUDA_ARCHITECTURES ${sm})
target_compile_definitions(kernels PRIVATE EDITION=${sm})
