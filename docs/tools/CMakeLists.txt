ladder_python_tests(docs tests)
add_test(NAME docs.are_current COMMAND python3 -m docs.tools.pages --check
         WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")

# The figures' script builds this program for itself. Here it gets the warnings and the linter.
add_library(ladder_layouts OBJECT figures/layouts.cpp)
target_link_libraries(ladder_layouts PRIVATE ladder_core)
add_test(NAME docs.figures_are_current COMMAND python3 -m docs.tools.figures --check
         WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
set_tests_properties(docs.figures_are_current PROPERTIES
  ENVIRONMENT "CUDACXX=${CMAKE_CUDA_COMPILER}")

# The browser's tests build this program for themselves, and it is here for the same reason.
add_library(ladder_site_oracle OBJECT tests/browser/oracle.cpp)
target_link_libraries(ladder_site_oracle PRIVATE ladder_emulator_options)
