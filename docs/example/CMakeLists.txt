# Builds and checks the example of docs/add-an-operation.md where it lies. Once its two folders are
# copied into the project, the build finds them there like any others.
if(TARGET 31_add_bias)
  return()
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
include_directories(.)
add_subdirectory(chapters/31_add_bias)
target_sources(31_add_bias_registration PRIVATE common/jobs/add_bias/job.cu)
