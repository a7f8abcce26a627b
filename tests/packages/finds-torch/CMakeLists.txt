cmake_minimum_required(VERSION 3.24)
project(finds_torch LANGUAGES CXX CUDA)
find_package(Python REQUIRED COMPONENTS Development.Module)
Python_add_library(finds_torch MODULE WITH_SOABI module.cpp)

find_package(Torch REQUIRED)
target_sources(finds_torch PRIVATE kernel.cu)
target_link_libraries(finds_torch PRIVATE ${TORCH_LIBRARIES})
install(TARGETS finds_torch DESTINATION .)
