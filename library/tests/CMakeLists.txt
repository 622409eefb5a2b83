ladder_unit_tests(library_tests contexts_test.cpp kernels_test.cpp LINK KernelLadder::kernels)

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
