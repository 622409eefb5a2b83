# Runs at every build, and touches its two files only when the commit has changed.
add_custom_target(ladder_commit
  COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${PROJECT_SOURCE_DIR}"
          "-DFOLDER=${CMAKE_CURRENT_BINARY_DIR}" -P "${PROJECT_SOURCE_DIR}/cmake/Commit.cmake"
  BYPRODUCTS commit.hpp commit.txt VERBATIM)

get_property(registrations GLOBAL PROPERTY ladder_registrations)
add_executable(bench main.cpp benchmarks.cpp)
add_dependencies(bench ladder_commit)
target_include_directories(bench PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(bench PRIVATE ${registrations} ladder_jobs benchmark::benchmark
                                    ${CMAKE_DL_LIBS})

add_subdirectory(fit)

if(LADDER_TESTS)
  ladder_python_tests(bench tests)
endif()
