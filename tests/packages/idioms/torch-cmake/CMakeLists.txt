cmake_minimum_required(VERSION 3.26)
project(torch_cmake LANGUAGES CXX)

find_package(Python REQUIRED COMPONENTS Interpreter Development.SABIModule)
execute_process(
  COMMAND ${Python_EXECUTABLE} -c "import torch; print(torch.utils.cmake_prefix_path, end='')"
  OUTPUT_VARIABLE prefix COMMAND_ERROR_IS_FATAL ANY)
find_package(Torch REQUIRED PATHS ${prefix})

string(REGEX MATCHALL "code=sm_[0-9]+" targets "${CMAKE_CUDA_FLAGS}")
list(TRANSFORM targets REPLACE "code=sm_" "")
string(REGEX REPLACE "-gencode +[^ ]+" "" CMAKE_CUDA_FLAGS "${CMAKE_CUDA_FLAGS}")

Python_add_library(_C MODULE USE_SABI 3.9 WITH_SOABI module.cpp)
target_link_libraries(_C PRIVATE torch)
if("90" IN_LIST targets)
  target_sources(_C PRIVATE hopper.cu)
  set_property(SOURCE hopper.cu PROPERTY COMPILE_OPTIONS -gencode arch=compute_90a,code=sm_90a)
  target_compile_definitions(_C PRIVATE EDITION=90)
else()
  target_compile_definitions(_C PRIVATE EDITION=0)
endif()
install(TARGETS _C LIBRARY DESTINATION torch_cmake)
