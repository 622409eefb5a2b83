# Builds and checks the example of docs/add-an-operation.md where it lies. Once its two folders are
# copied into the project, the build finds them there like any others.
if(TARGET 31_add_bias)
  return()
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
include_directories(.)
ladder_job("${CMAKE_CURRENT_SOURCE_DIR}/common/jobs/add_bias")
add_subdirectory(chapters/31_add_bias)
