# KernelLadder::kernels is one archive: the installed header's functions, and the very objects that
# the chapters' own programs link. Nothing is compiled twice.

# The library's only kernels of its own, which surround chapter 07's product.
ladder_needs(75)
add_library(library_fp32_kernels STATIC fp32/passes.cu)
set_target_properties(library_fp32_kernels PROPERTIES CUDA_ARCHITECTURES "${needs_architectures}")
target_link_libraries(library_fp32_kernels PUBLIC ladder_core)
if(LADDER_PROGRAMS AND LADDER_EMULATOR)
  ladder_keep_emulated_ptx(library_fp32_kernels)
endif()

add_library(kernel_ladder STATIC fp32/linear.cpp grouped.cpp norms.cpp products.cpp)
add_library(KernelLadder::kernels ALIAS kernel_ladder)
set_target_properties(kernel_ladder PROPERTIES EXPORT_NAME kernels)
target_sources(kernel_ladder PUBLIC FILE_SET HEADERS BASE_DIRS include
               FILES include/kernel_ladder/kernels.hpp)
target_compile_features(kernel_ladder INTERFACE cxx_std_17)
target_link_libraries(kernel_ladder PUBLIC CUDA::cudart_static)
target_include_directories(kernel_ladder PRIVATE
  "$<TARGET_PROPERTY:ladder_options,INTERFACE_INCLUDE_DIRECTORIES>")
target_compile_options(kernel_ladder PRIVATE
  "$<TARGET_PROPERTY:ladder_options,INTERFACE_COMPILE_OPTIONS>")

# The kernels that the sources above call. Those that they use in turn are added below.
set(wanted 07_autotuning 15_production_shapes 16_fp8_block_scaling 17_fp8_wgmma 18_fp8_layouts
           20_fused_rmsnorm 21_norm_to_fp8 24_fused_epilogues 25_grouped_gemm library_fp32)
list(TRANSFORM wanted APPEND _kernels)
list(APPEND wanted ladder_core)
set(parts "")
while(wanted)
  list(POP_FRONT wanted part)
  list(APPEND parts ${part})
  get_target_property(used ${part} LINK_LIBRARIES)
  list(FILTER used INCLUDE REGEX "_kernels$")
  list(APPEND wanted ${used})
endwhile()
list(REMOVE_DUPLICATES parts)
foreach(part IN LISTS parts)
  target_sources(kernel_ladder PRIVATE "$<TARGET_OBJECTS:${part}>")
  add_dependencies(kernel_ladder ${part})
endforeach()

add_subdirectory(python)
if(LADDER_TESTS)
  add_subdirectory(tests)
endif()
