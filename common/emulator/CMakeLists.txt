# The emulator defines the CUDA runtime's calls. A program that links it gets its objects first, so
# the linker never looks for one of those calls in the real runtime.
add_library(ladder_emulator INTERFACE)
target_link_libraries(ladder_emulator INTERFACE ladder_options fmt::fmt)
add_custom_target(emulator)

include(CheckCXXSourceRuns)
check_cxx_source_runs([[int main() { return !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"); }]]
                      LADDER_EMULATOR_AVX2)
list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit_headers)
file(REAL_PATH "${CMAKE_CUDA_COMPILER}" nvcc)
cmake_path(GET nvcc PARENT_PATH nvcc_folder)  # conda's toolkit has only a link in its BIN_DIR.
find_program(LADDER_PTXAS ptxas HINTS "${CUDAToolkit_BIN_DIR}" "${nvcc_folder}" REQUIRED)

add_library(ladder_emulator_options INTERFACE)
target_link_libraries(ladder_emulator_options INTERFACE ladder_options fmt::fmt nlohmann_json::nlohmann_json)
target_include_directories(ladder_emulator_options SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(ladder_emulator_options INTERFACE
  LADDER_TOOLKIT_HEADERS="${toolkit_headers}" LADDER_PTXAS="${LADDER_PTXAS}")
target_compile_options(ladder_emulator_options INTERFACE -ffp-contract=off -fno-semantic-interposition
                       "$<$<BOOL:${LADDER_EMULATOR_AVX2}>:-mavx2;-mfma>")

# Each part is compiled as one file. Only what runs for each instruction is optimised.
function(ladder_emulator_part name optimisation)
  set(part ladder_emulator_${name})
  add_library(${part} OBJECT ${ARGN})
  target_link_libraries(${part} PRIVATE ladder_emulator_options)
  ladder_compile_as_one(${part} ${optimisation})
  target_sources(ladder_emulator INTERFACE $<TARGET_OBJECTS:${part}>)
  add_dependencies(emulator ${part})
endfunction()

file(GLOB instructions CONFIGURE_DEPENDS instructions/*.cpp)
file(GLOB machine CONFIGURE_DEPENDS checks/*.cpp machine/*.cpp counters/arithmetic.cpp counters/traffic.cpp)
file(GLOB reader CONFIGURE_DEPENDS reader/*.cpp counters/merged_accesses.cpp)
file(GLOB runtime CONFIGURE_DEPENDS counters/*.cpp runtime/*.cpp)
list(REMOVE_ITEM runtime ${machine} ${reader})

set(stubs "${CMAKE_CURRENT_BINARY_DIR}/missing_calls.cpp")
set(stub_maker "${PROJECT_SOURCE_DIR}/scripts/missing_calls.sh")
add_custom_command(OUTPUT "${stubs}" DEPENDS "${stub_maker}" VERBATIM
                   COMMAND "${stub_maker}" "${stubs}" $<TARGET_FILE:CUDA::cudart_static>
                           $<TARGET_FILE:CUDA::cublas> $<TARGET_FILE:CUDA::cublasLt>)
# With stubs in its place, a program does not load cuBLAS, which takes longer than most small runs.
target_link_options(ladder_emulator INTERFACE LINKER:--as-needed)

ladder_emulator_part(instructions "-O2;-ftree-vectorize" ${instructions})
ladder_emulator_part(machine "-O2;-ftree-vectorize" ${machine})
ladder_emulator_part(reader -O1 ${reader})
ladder_emulator_part(runtime -O0 ${runtime})
# The stubs declare each call without its parameters, so they stay apart from the real definitions.
target_sources(ladder_emulator_runtime PRIVATE "${stubs}")

# What scripts/run_file.sh adds to a link line, a word on each line.
set(objects "$<TARGET_PROPERTY:ladder_emulator,INTERFACE_SOURCES>")
file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/emulator.link" CONTENT
     "$<JOIN:$<GENEX_EVAL:${objects}>,\n>\n$<TARGET_FILE:fmt::fmt>\n-Wl,-rpath,$<TARGET_FILE_DIR:fmt::fmt>\n")
add_dependencies(emulator fmt::fmt)
