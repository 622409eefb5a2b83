# Each library comes from the system if it is there, and from a pinned release otherwise.

include(FetchContent)
find_package(CUDAToolkit REQUIRED)
if(NOT LADDER_PROGRAMS)
  return()
endif()

macro(ladder_dependency name minimum repository tag)
  find_package(${name} ${minimum} CONFIG QUIET)
  if(NOT ${name}_FOUND)
    # Some packages accept only their own major version; any later one will do.
    find_package(${name} CONFIG QUIET)
  endif()
  if(NOT ${name}_FOUND)
    message(STATUS "${name} is not installed: fetching ${repository} ${tag}")
    FetchContent_Declare(${name} SYSTEM
      GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${tag} GIT_SHALLOW ON)
    FetchContent_MakeAvailable(${name})
  endif()
endmacro()

ladder_dependency(fmt 9 fmtlib/fmt 11.2.0)
ladder_dependency(CLI11 2.1 CLIUtils/CLI11 v2.5.0)
ladder_dependency(nlohmann_json 3.11 nlohmann/json v3.12.0)
if(LADDER_TESTS)
  set(INSTALL_GTEST OFF)
  ladder_dependency(GTest 1.11 google/googletest v1.17.0)
endif()

if(LADDER_BENCH)
  set(BENCHMARK_ENABLE_TESTING OFF)
  set(BENCHMARK_ENABLE_INSTALL OFF)
  ladder_dependency(benchmark 1.6 google/benchmark v1.9.4)
endif()
