# From 4.1 on, FindPython wants an emulator in a cross build.
cmake_minimum_required(VERSION 3.24...4.1)
project(modern LANGUAGES CXX CUDA)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(CUDAToolkit REQUIRED)
find_package(CUB REQUIRED CONFIG)

try_run(status compiled ${CMAKE_BINARY_DIR}/trial ${CMAKE_SOURCE_DIR}/ask.cu RUN_OUTPUT_VARIABLE gpu)

Python_add_library(modern MODULE WITH_SOABI module.cpp nested.cu)
target_compile_definitions(modern PRIVATE GPU=${gpu})
target_link_libraries(modern PRIVATE CUDA::cudart_static)
set_target_properties(modern PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_ARCHITECTURES native)

add_library(driver SHARED driver.cpp)
target_link_libraries(driver PRIVATE CUDA::cuda_driver)
