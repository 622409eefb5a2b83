add_library(library_test_cases OBJECT grouped_test.cpp kernels_test.cpp linear_test.cpp norms_test.cpp)
target_link_libraries(library_test_cases PRIVATE KernelLadder::kernels ladder_test_options GTest::gmock)
ladder_compile_as_one(library_test_cases)
ladder_unit_tests(library_tests contexts_test.cpp LINK library_test_cases KernelLadder::kernels)

# The same cases on the emulator, but for the large ones.
if(LADDER_EMULATOR)
  add_executable(library_tests.cpu emulated_main.cpp)
  set_target_properties(library_tests.cpu PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  target_link_libraries(library_tests.cpu PRIVATE ladder_emulator library_test_cases KernelLadder::kernels
                        ladder_test_options GTest::gmock)
  foreach(suite IN ITEMS Grouped Linear Norms)
    add_test(NAME library.cpu.${suite} COMMAND library_tests.cpu --gtest_filter=Library${suite}.*-*AtModelSizes)
    set_tests_properties(library.cpu.${suite} PROPERTIES LABELS cpu TIMEOUT 300
                         ENVIRONMENT KERNEL_LADDER_REQUIRE_GPU=1)
  endforeach()
endif()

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
  ladder_python_test(library.${class} test_outside.${class} "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(library.${class} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 1200
                       LABELS outside COST 100)
endforeach()
