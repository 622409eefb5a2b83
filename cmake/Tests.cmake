# The two kinds of test that any folder can have. Tests that need a GPU skip themselves without one.

# ladder_unit_tests(<program> <source>...)
#
# Builds a GoogleTest program, linked with the harness and the jobs.
function(ladder_unit_tests name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  target_link_libraries(${name} PRIVATE ladder_jobs GTest::gmock GTest::gtest_main)
  # Optimising GoogleTest's macros takes far longer than running them.
  target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O0>")
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES RESOURCE_LOCK gpu TIMEOUT 300)
endfunction()

# ladder_python_tests(<prefix> <folder> [<further folder to import from>...])
#
# Makes each test_*.py of the folder a test called <prefix>.test_*. It runs under the python3 that is
# on the PATH then, and can import from the project's root and the built Python packages.
function(ladder_python_tests prefix folder)
  cmake_path(ABSOLUTE_PATH folder NORMALIZE)
  string(JOIN ":" imports "${PROJECT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}/${ladder_python_folder}" ${ARGN})
  set(environment "PYTHONPATH=${imports}" "LADDER_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
                  "CUDACXX=${CMAKE_CUDA_COMPILER}" "LADDER_CMAKE=${CMAKE_COMMAND}")
  file(GLOB files CONFIGURE_DEPENDS "${folder}/test_*.py")
  foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    add_test(NAME ${prefix}.${name} COMMAND python3 -B -m unittest ${name} WORKING_DIRECTORY "${folder}")
    set_tests_properties(${prefix}.${name} PROPERTIES ENVIRONMENT "${environment}"
      RESOURCE_LOCK gpu TIMEOUT 600 SKIP_REGULAR_EXPRESSION "OK \\(skipped=|SkipTest: ")
    if(name MATCHES "_on_gpu$")
      set_tests_properties(${prefix}.${name} PROPERTIES LABELS gpu)
    endif()
  endforeach()
endfunction()
