# Linking kernels with the emulator. See docs/emulator.md.

# ladder_keep_ptx(<target>)
#
# Makes nvcc keep the target's PTX in its objects, as plain text, which is what the emulator reads.
function(ladder_keep_ptx target)
  get_target_property(architectures ${target} CUDA_ARCHITECTURES)
  list(TRANSFORM architectures REPLACE "^([0-9]+a?)-real$" "\\1-real;\\1-virtual")
  set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES "${architectures}")
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--no-compress;--threads=2>")
endfunction()

# ladder_emulated_chapter(<program> <chapter> <library of kernels>)
#
# Makes a program with this chapter's own main.cpp, which runs these kernels on the emulator.
function(ladder_emulated_chapter program chapter kernels)
  add_executable(${program})
  target_link_libraries(${program} PRIVATE ladder_emulator ladder_emulated_main ${chapter}_registration ${kernels}
                        $<TARGET_NAME_IF_EXISTS:${chapter}_steps>)
endfunction()
