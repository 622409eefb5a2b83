cmake_minimum_required(VERSION 3.25...4.4)

include(cmake/FindCompiler.cmake)
include(cmake/Architectures.cmake)
project(KernelLadder VERSION 0.1.0 LANGUAGES CXX CUDA)

option(LADDER_WERROR "Treat compiler warnings as errors" OFF)
option(LADDER_PROGRAMS "Build the chapters' programs, and not only the library"
       ${PROJECT_IS_TOP_LEVEL})
option(LADDER_INSTALL "Generate the install and package rules" ${PROJECT_IS_TOP_LEVEL})
include(CMakeDependentOption)
cmake_dependent_option(LADDER_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL} LADDER_PROGRAMS OFF)
cmake_dependent_option(LADDER_EMULATOR "Build each chapter for the CPU emulator too"
                       ${PROJECT_IS_TOP_LEVEL} LADDER_PROGRAMS OFF)
cmake_dependent_option(LADDER_BENCH "Build the benchmark" ${PROJECT_IS_TOP_LEVEL} LADDER_PROGRAMS OFF)

include(GNUInstallDirs)
include(cmake/CompilerOptions.cmake)
set(FMT_INSTALL OFF)  # A fetched fmt is linked statically, and is no part of our package.
include(cmake/Dependencies.cmake)
include(cmake/CompileAsOne.cmake)
include(cmake/Python.cmake)
include(cmake/Tests.cmake)
include(cmake/Chapter.cmake)

if(LADDER_TESTS)
  enable_testing()
  include(GoogleTest)
endif()

add_subdirectory(common)

# Without the programs, a chapter is compiled only if the library needs it.
set(on_demand "")
if(NOT LADDER_PROGRAMS)
  set(on_demand EXCLUDE_FROM_ALL)
endif()
set(ladder_chapters "")
file(GLOB chapter_lists CONFIGURE_DEPENDS chapters/*/CMakeLists.txt)
foreach(list_file IN LISTS chapter_lists)
  cmake_path(GET list_file PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  list(APPEND ladder_chapters ${name})
  add_subdirectory("${folder}" ${on_demand})
endforeach()
add_subdirectory(library)

if(LADDER_BENCH)
  add_subdirectory(bench)
endif()
if(LADDER_TESTS)
  ladder_mains_as_one()
  add_subdirectory(common/tests)
  add_subdirectory(docs/example)
  add_subdirectory(docs/tools)
endif()
if(LADDER_INSTALL)
  include(cmake/Install.cmake)
endif()
