# Runs at every build, and touches the header only when the commit has changed.
add_custom_target(ladder_commit
  COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${PROJECT_SOURCE_DIR}"
          "-DHEADER=${CMAKE_CURRENT_BINARY_DIR}/commit.hpp" -P "${PROJECT_SOURCE_DIR}/cmake/Commit.cmake"
  BYPRODUCTS commit.hpp VERBATIM)

get_property(registrations GLOBAL PROPERTY ladder_registrations)
add_executable(bench main.cpp benchmarks.cpp)
add_dependencies(bench ladder_commit)
target_include_directories(bench PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(bench PRIVATE ${registrations} ladder_jobs benchmark::benchmark
                                    ${CMAKE_DL_LIBS})

if(LADDER_TESTS)
  ladder_python_tests(bench tests)
  add_test(NAME docs.are_current COMMAND python3 -m bench.pages --check
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")

  # The figures' script builds this program for itself. Here it gets the warnings and the linter.
  add_library(ladder_layouts OBJECT figures/layouts.cpp)
  target_link_libraries(ladder_layouts PRIVATE ladder_core)
  add_test(NAME docs.figures_are_current COMMAND python3 -m bench.figures --check
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(docs.figures_are_current PROPERTIES
    ENVIRONMENT "CUDACXX=${CMAKE_CUDA_COMPILER}")
endif()
