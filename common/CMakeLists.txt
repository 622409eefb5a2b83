# All that a kernel's launcher links: the CUDA runtime and nothing else.
file(GLOB core_sources CONFIGURE_DEPENDS core/*.cpp tile/*.cpp)
add_library(ladder_core STATIC ${core_sources})
target_link_libraries(ladder_core PUBLIC ladder_options CUDA::cudart_static)
if(NOT LADDER_PROGRAMS)
  return()
endif()

add_library(ladder_tune STATIC tune/cache.cpp tune/files.cpp tune/search.cpp)
target_link_libraries(ladder_tune PUBLIC ladder_core PRIVATE fmt::fmt nlohmann_json::nlohmann_json)

# The engine checks and times any operation, and knows none.
file(GLOB_RECURSE harness_sources CONFIGURE_DEPENDS harness/*.cpp harness/*.cu)
list(FILTER harness_sources EXCLUDE REGEX "/(emulated_)?main\\.cpp$")
add_library(ladder_harness STATIC ${harness_sources})
target_compile_options(ladder_harness PUBLIC "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>")
target_link_libraries(ladder_harness
  PUBLIC ladder_tune fmt::fmt
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

# Each folder of jobs/ describes one operation to the engine.
file(GLOB job_sources CONFIGURE_DEPENDS jobs/*/*.cpp jobs/*/*.cu)
add_library(ladder_jobs STATIC ${job_sources})
target_link_libraries(ladder_jobs PUBLIC ladder_harness PRIVATE CUDA::cublas CUDA::cublasLt)

add_library(ladder_main OBJECT harness/cli/main.cpp)
target_link_libraries(ladder_main PUBLIC ladder_harness)

if(LADDER_EMULATOR)
  add_subdirectory(emulator)
  add_library(ladder_emulated_main OBJECT harness/cli/emulated_main.cpp)
  target_link_libraries(ladder_emulated_main PUBLIC ladder_harness)
endif()
