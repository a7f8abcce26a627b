# One GoogleTest program per library, as build/PRESET/tests/LIBRARY_tests. The target `tests` builds them all,
# and the tools of the Python tests. CTest knows each GoogleTest, and each folder of Python tests.
find_package(GTest QUIET)
if(NOT GTest_FOUND)
  return()
endif()
include(GoogleTest)

# Optimising the tests' own code would double the time to compile them.
add_compile_options(-O0)
add_compile_definitions(SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_library(precompiled_for_tests OBJECT ../cmake/precompiled.cpp)
target_link_libraries(precompiled_for_tests PRIVATE base GTest::gtest_main)
target_precompile_headers(precompiled_for_tests PRIVATE ${common_headers} <gtest/gtest.h>)

add_executable(play_scheduler support/play_scheduler.cpp)
target_link_libraries(play_scheduler PRIVATE store)
add_custom_target(tests)
add_dependencies(tests play_scheduler)

foreach(layer base core wheel diagnose resolver builder store scheduler service server cli)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  add_executable(${layer}_tests ${sources})
  target_link_libraries(${layer}_tests PRIVATE ${layer} GTest::gtest_main)
  target_precompile_headers(${layer}_tests REUSE_FROM precompiled_for_tests)
  gtest_discover_tests(${layer}_tests DISCOVERY_MODE PRE_TEST TEST_PREFIX ${layer}. PROPERTIES LABELS unit)
  add_dependencies(tests ${layer}_tests)
endforeach()

function(add_pytest folder label)
  add_test(NAME pytest.${folder} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND ${PROJECT_SOURCE_DIR}/build/venv/bin/pytest -q -m "not full" tests/${folder})
  set_tests_properties(pytest.${folder} PROPERTIES LABELS ${label} TIMEOUT 3600
                       ENVIRONMENT WHEELYARD_PROGRAM=$<TARGET_FILE:wheelyard>
                       ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_SOURCE_DIR}/build/venv/bin)
endfunction()
foreach(folder steps scripts)
  add_pytest(${folder} unit)
endforeach()
foreach(folder client cluster dashboard docs e2e installers)
  add_pytest(${folder} e2e)
endforeach()
