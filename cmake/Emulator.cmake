# Compiling kernels as host C++, and linking them with the emulator. See docs/emulator.md.

# ladder_emulated_kernels(<library> <source>...)
#
# In the .cu files among these, the compiler has every load and store checked by
# common/emulator/machine/memory.cpp, and fills variables that have no initialiser with a pattern.
function(ladder_emulated_kernels library)
  # -O1 compiles quickly, and -g1 lets a fault name its lines.
  set(flags $<$<NOT:$<CONFIG:Debug>>:-O1> $<$<NOT:$<CONFIG:Debug>>:-g1> -fno-strict-aliasing
            -ftrivial-auto-var-init=pattern -fsanitize=kernel-address,alignment -Wno-unknown-pragmas)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    list(APPEND flags --param=asan-instrumentation-with-call-threshold=0 -Wno-subobject-linkage
                      -Wno-psabi)
  else()
    list(APPEND flags -mllvm=-asan-instrumentation-with-call-threshold=0 -mllvm=-asan-stack=0
                      -mllvm=-asan-globals=0 -Wno-pass-failed)
  endif()

  add_library(${library} STATIC)
  foreach(source IN LISTS ARGN)
    if(source MATCHES "\\.cu$")
      cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE kernel)
      cmake_path(GET source STEM stem)
      set(source "${CMAKE_CURRENT_BINARY_DIR}/${library}.${stem}.cpp")
      file(CONFIGURE OUTPUT "${source}" CONTENT
           "#include \"common/emulator/builtins.hpp\"\n#include \"@kernel@\"\n" @ONLY)
      set_source_files_properties("${source}" PROPERTIES COMPILE_OPTIONS "${flags}")
    endif()
    target_sources(${library} PRIVATE "${source}")
  endforeach()
  target_include_directories(${library} BEFORE PRIVATE "${PROJECT_BINARY_DIR}/twins")
  target_link_libraries(${library} PUBLIC ladder_core)
endfunction()

# A program with this chapter's own main.cpp, and the given library of emulated kernels.
#
# The emulator's objects are linked ahead of the kernels. Of an inline function that both have, the
# linker then keeps the copy whose accesses are not checked.
function(ladder_emulated_chapter program chapter kernels)
  add_executable(${program} $<TARGET_OBJECTS:${chapter}_registration>)
  target_link_libraries(${program} PRIVATE ladder_emulated_main ladder_emulator ${kernels} ladder_jobs)
endfunction()
