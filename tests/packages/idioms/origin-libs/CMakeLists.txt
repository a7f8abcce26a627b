cmake_minimum_required(VERSION 3.26)
set(CMAKE_CUDA_ARCHITECTURES 80-real 90 CACHE STRING "GPUs to build for")
project(origin_libs LANGUAGES CXX CUDA)

find_package(CUDAToolkit REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
add_subdirectory(third_party/engine)

Python_add_library(_C MODULE WITH_SOABI module.cpp)
target_link_libraries(_C PRIVATE engine)
# Unlike a RUNPATH, an RPATH also serves the libraries' own dependencies.
target_link_options(_C PRIVATE LINKER:--disable-new-dtags)
set_target_properties(_C PROPERTIES INSTALL_RPATH "${CUDAToolkit_LIBRARY_DIR};$ORIGIN/../origin_libs.libs")

install(TARGETS _C LIBRARY DESTINATION origin_libs)
install(TARGETS engine engine_cuda LIBRARY DESTINATION origin_libs.libs NAMELINK_SKIP)
