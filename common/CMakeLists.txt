# All that a kernel's launcher links: the CUDA runtime and nothing else.
add_library(ladder_core STATIC core/checks.cpp core/device.cpp core/fp8.cpp core/gemm.cpp
                               core/norm.cpp tile/tensor_map.cpp)
target_link_libraries(ladder_core PUBLIC ladder_options CUDA::cudart_static)
if(NOT LADDER_PROGRAMS)
  return()
endif()

add_library(ladder_tune STATIC tune/cache.cpp tune/files.cpp tune/search.cpp)
target_link_libraries(ladder_tune PUBLIC ladder_core PRIVATE fmt::fmt nlohmann_json::nlohmann_json)

file(GLOB_RECURSE harness_sources CONFIGURE_DEPENDS harness/*.cpp harness/*.cu jobs/*.cpp jobs/*.cu)
list(FILTER harness_sources EXCLUDE REGEX "/(emulated_)?main\\.cpp$")
add_library(ladder_harness STATIC ${harness_sources})
target_compile_options(ladder_harness PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>")
target_link_libraries(ladder_harness
  PUBLIC ladder_tune fmt::fmt
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json CUDA::cublas CUDA::cublasLt)

add_library(ladder_main OBJECT harness/cli/main.cpp)
target_link_libraries(ladder_main PUBLIC ladder_harness)

if(LADDER_EMULATOR)
  add_subdirectory(emulator)
  add_library(ladder_emulated_main OBJECT harness/cli/emulated_main.cpp)
  target_link_libraries(ladder_emulated_main PUBLIC ladder_harness)
endif()
