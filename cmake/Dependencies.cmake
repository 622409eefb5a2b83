# Each library comes from the system if it is there, and from a pinned release otherwise.

include(FetchContent)
find_package(CUDAToolkit REQUIRED)
if(NOT LADDER_PROGRAMS)
  return()
endif()

# Each minimum is the version that Ubuntu 22.04 has.
macro(ladder_dependency name minimum repository tag)
  # find_package is given no version, because some packages accept only their own major one.
  find_package(${name} CONFIG QUIET)
  if(${name}_FOUND AND ${name}_VERSION AND ${name}_VERSION VERSION_LESS ${minimum})
    message(FATAL_ERROR
      "${${name}_DIR} has ${name} ${${name}_VERSION}, and Kernel Ladder needs ${minimum} or later. To "
      "fetch a newer one, configure with -DCMAKE_DISABLE_FIND_PACKAGE_${name}=ON.")
  elseif(NOT ${name}_FOUND)
    message(STATUS "${name} is not installed: fetching ${repository} ${tag}")
    FetchContent_Declare(${name} SYSTEM
      GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${tag} GIT_SHALLOW ON)
    FetchContent_MakeAvailable(${name})
  endif()
endmacro()

ladder_dependency(fmt 8.1 fmtlib/fmt 11.2.0)
if(fmt_FOUND AND fmt_VERSION VERSION_LESS 9)
  # fmt 8 cannot read format.h after core.h has been used, which happens in a unity build.
  target_compile_options(fmt::fmt INTERFACE
    "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:$<TARGET_PROPERTY:LADDER_UNITY>>>:--include=fmt/format.h>")
endif()
ladder_dependency(CLI11 2.1 CLIUtils/CLI11 v2.5.0)
ladder_dependency(nlohmann_json 3.10 nlohmann/json v3.12.0)
if(LADDER_TESTS)
  set(INSTALL_GTEST OFF)
  ladder_dependency(GTest 1.11 google/googletest v1.17.0)
endif()

if(LADDER_BENCH)
  set(BENCHMARK_ENABLE_TESTING OFF)
  set(BENCHMARK_ENABLE_INSTALL OFF)
  ladder_dependency(benchmark 1.6 google/benchmark v1.9.4)
endif()
