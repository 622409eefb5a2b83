if((CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 11) OR
   (CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 14))
  message(FATAL_ERROR
    "${CMAKE_CXX_COMPILER} is version ${CMAKE_CXX_COMPILER_VERSION}, which has too little of C++20. "
    "Set CXX to g++ 11, Clang 14 or a later one, and delete ${CMAKE_BINARY_DIR}/CMakeCache.txt.")
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_EXTENSIONS OFF)
if(CMAKE_VERSION VERSION_LESS 3.25.2)  # These do not know that nvcc speaks C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
endif()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)  # The same objects go into the Python module.
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
if(LADDER_PROGRAMS AND NOT CMAKE_CXX_LINKER_LAUNCHER)
  set(CMAKE_CXX_LINKER_LAUNCHER "${PROJECT_SOURCE_DIR}/scripts/link_whole.sh")
  set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)  # The linker's list would be for the draft's name.
endif()

# The options of the project's own code, which fetched libraries do not get. Line information
# costs no speed, and lets ncu and compute-sanitizer point at the source.
add_library(ladder_options INTERFACE)
target_include_directories(ladder_options INTERFACE "${PROJECT_SOURCE_DIR}")
target_compile_options(ladder_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra;-lineinfo>")
# A switch that forgets a value of its enum is always an error: no element type gets a silent default.
target_compile_options(ladder_options INTERFACE
  "$<IF:$<COMPILE_LANGUAGE:CXX>,-Werror=switch,-Xcompiler=-Werror=switch>")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.")
  # GCC 12 raises a false alarm inside its own std::string (its bug 105329).
  target_compile_options(ladder_options INTERFACE
    "$<IF:$<COMPILE_LANGUAGE:CXX>,-Wno-restrict,-Xcompiler=-Wno-restrict>")
endif()
if(LADDER_WERROR)
  target_compile_options(ladder_options INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-Werror>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings;-Xcompiler=-Werror>")
endif()
