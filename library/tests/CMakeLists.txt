add_executable(library_tests kernels_test.cpp)
set_target_properties(library_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_link_libraries(library_tests PRIVATE KernelLadder::kernels ladder_options GTest::gmock
                                            GTest::gtest_main)
gtest_discover_tests(library_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                     PROPERTIES RESOURCE_LOCK gpu TIMEOUT 300)

add_subdirectory(released)

# Compiled here too, so that the warnings and the linters see it.
add_library(outside_program OBJECT outside/main.cpp)
target_link_libraries(outside_program PRIVATE KernelLadder::kernels ladder_options)

set(environment "LADDER_BUILD=${PROJECT_BINARY_DIR}" "LADDER_CMAKE=${CMAKE_COMMAND}"
                "CUDACXX=${CMAKE_CUDA_COMPILER}" "CXX=${CMAKE_CXX_COMPILER}")
set(classes Fetched Wheel)
if(LADDER_INSTALL)
  list(APPEND classes Installed)
endif()
foreach(class IN LISTS classes)
  add_test(NAME library.${class} COMMAND python3 -B -m unittest test_outside.${class}
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(library.${class} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 1200
                       LABELS outside SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
endforeach()
