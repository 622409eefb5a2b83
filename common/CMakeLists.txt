# All that a kernel's launcher links: the CUDA runtime and nothing else.
file(GLOB core_sources CONFIGURE_DEPENDS core/*.cpp tile/*.cpp)
add_library(ladder_core STATIC ${core_sources})
target_link_libraries(ladder_core PUBLIC ladder_options CUDA::cudart_static)
ladder_compile_as_one(ladder_core)
if(NOT LADDER_PROGRAMS)
  return()
endif()

add_library(ladder_tune STATIC tune/cache.cpp tune/files.cpp tune/search.cpp)
target_link_libraries(ladder_tune PUBLIC ladder_core PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
ladder_compile_as_one(ladder_tune -O0)

# The engine checks and times any operation, and knows none.
file(GLOB_RECURSE harness_sources CONFIGURE_DEPENDS harness/*.cpp harness/*.cu)
list(FILTER harness_sources EXCLUDE REGEX "/(emulated_)?main\\.cpp$")
add_library(ladder_harness STATIC ${harness_sources})
# These only read a command line and print, and optimising their libraries takes seconds.
set_source_files_properties(harness/cli/options.cpp harness/cli/main.cpp harness/cli/emulated_main.cpp
                            PROPERTIES COMPILE_OPTIONS -O0)
target_compile_options(ladder_harness PUBLIC "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>")
target_link_libraries(ladder_harness
  PUBLIC ladder_tune fmt::fmt
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
ladder_compile_as_one(ladder_harness -O1)

# Each folder of jobs/ describes one operation to the engine.
add_library(ladder_jobs INTERFACE)
file(GLOB job_folders CONFIGURE_DEPENDS LIST_DIRECTORIES true jobs/*)
foreach(folder IN LISTS job_folders)
  if(IS_DIRECTORY "${folder}")
    ladder_job("${folder}")
    cmake_path(GET folder FILENAME name)
    target_link_libraries(ladder_jobs INTERFACE ladder_job_${name})
  endif()
endforeach()

add_library(ladder_main OBJECT harness/cli/main.cpp)
target_link_libraries(ladder_main PUBLIC ladder_harness)

if(LADDER_EMULATOR)
  add_subdirectory(emulator)
  add_library(ladder_emulated_main OBJECT harness/cli/emulated_main.cpp)
  target_link_libraries(ladder_emulated_main PUBLIC ladder_harness)
endif()
