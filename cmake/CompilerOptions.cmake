if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.9)
  message(FATAL_ERROR
    "${CMAKE_CUDA_COMPILER} is CUDA ${CMAKE_CUDA_COMPILER_VERSION}. Install the CUDA Toolkit 12.9 "
    "or later, set CUDACXX to its nvcc, and delete ${CMAKE_BINARY_DIR}.")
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
