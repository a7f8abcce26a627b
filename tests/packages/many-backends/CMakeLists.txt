cmake_minimum_required(VERSION 3.22)
project(many_backends LANGUAGES CXX)

set(COMPUTE_BACKEND "cpu" CACHE STRING "The compute backend to use (cpu, cuda, hip)")
set_property(CACHE COMPUTE_BACKEND PROPERTY STRINGS cpu cuda hip)

if(COMPUTE_BACKEND STREQUAL "cuda")
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
  set(BUILD_CUDA ON)
elseif(COMPUTE_BACKEND STREQUAL "hip")
  enable_language(HIP)
elseif(NOT COMPUTE_BACKEND STREQUAL "cpu")
  message(FATAL_ERROR "COMPUTE_BACKEND must be cpu, cuda or hip")
endif()

add_library(backend SHARED csrc/interface.cpp)
set_target_properties(backend PROPERTIES OUTPUT_NAME "backend_${COMPUTE_BACKEND}")

if(BUILD_CUDA)
  target_sources(backend PRIVATE csrc/kernels.cu csrc/scale.cu)
  target_compile_definitions(backend PRIVATE BUILD_CUDA)
  target_link_libraries(backend PRIVATE CUDA::cudart CUDA::cublas CUDA::cublasLt CUDA::cusparse)
  set_target_properties(backend PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
endif()

install(TARGETS backend DESTINATION many_backends)
