include("${CMAKE_CURRENT_LIST_DIR}/Emulator.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/Jobs.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/Needs.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/TuningVersion.cmake")

# The files of a chapter that are linked with the harness, and are no part of its kernels.
set(ladder_not_kernels "(/main|/study|_test)\\.cpp$")

if(LADDER_PROGRAMS)
  add_custom_target(chapters)
endif()

# ladder_chapter(NEEDS <architecture> [TUNABLE] [GPU_ONLY] [USES <chapter>...] [SWEEPS <flags>...])
#
# Makes the calling folder a chapter: its kernels (every source but main.cpp, study.cpp and
# *_test.cpp), its program, its place in the benchmark and its tests. NEEDS 80 means sm_80 or later,
# and NEEDS 90a that architecture alone. A TUNABLE chapter's stored winners go stale when its code
# changes. Only a capstone USES other chapters. Each of SWEEPS is a further --check test.
# A GPU_ONLY chapter uses something that the emulator lacks, and gets no NAME.cpu.
function(ladder_chapter)
  cmake_parse_arguments(PARSE_ARGV 0 chapter "TUNABLE;GPU_ONLY" "NEEDS" "USES;SWEEPS")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)

  file(GLOB sources CONFIGURE_DEPENDS *.cu *.cpp)
  list(FILTER sources EXCLUDE REGEX "${ladder_not_kernels}")
  list(TRANSFORM chapter_USES APPEND _kernels OUTPUT_VARIABLE used_kernels)
  ladder_needs("${chapter_NEEDS}")
  add_library(${name}_kernels STATIC ${sources})
  set_target_properties(${name}_kernels PROPERTIES CUDA_ARCHITECTURES "${needs_architectures}")
  target_link_libraries(${name}_kernels PUBLIC ladder_core ${used_kernels})
  if(needs_exactly)  # Such a kernel is tuned to its GPU's registers, so a spill is a mistake.
    target_compile_options(${name}_kernels PRIVATE
      "$<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=--warn-on-spills>")
  endif()
  if(NOT LADDER_PROGRAMS)
    return()
  endif()

  set(hash "")
  if(chapter_TUNABLE)
    list(TRANSFORM chapter_USES PREPEND chapters/ OUTPUT_VARIABLE used_folders)
    ladder_tuning_version(hash chapters/${name} ${used_folders})
  endif()
  if(LADDER_EMULATOR AND NOT chapter_GPU_ONLY)
    set(emulated true)
  else()
    set(emulated false)
    file(REMOVE "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name}.cpu")  # It would hold older kernels.
  endif()
  file(GLOB registration_sources CONFIGURE_DEPENDS main.cpp study.cpp)
  add_library(${name}_registration OBJECT ${registration_sources})
  target_link_libraries(${name}_registration PUBLIC ladder_harness)
  ladder_link_jobs(${name}_registration ${registration_sources})
  target_compile_definitions(${name}_registration PRIVATE
    LADDER_CHAPTER="${name}" LADDER_NEEDS=${needs_number} LADDER_NEEDS_EXACTLY=${needs_exactly}
    LADDER_SOURCE_HASH="${hash}" LADDER_EMULATED=${emulated})

  add_executable(${name})
  target_link_libraries(${name} PRIVATE ${name}_registration ${name}_kernels ladder_main)
  if(name IN_LIST ladder_chapters)  # The documentation's example is a chapter, but not on the ladder.
    set_property(GLOBAL APPEND PROPERTY ladder_registrations ${name}_registration ${name}_kernels)
    add_dependencies(chapters ${name})
  endif()

  if(emulated)
    if(needs_number LESS_EQUAL 90 AND NOT needs_exactly AND NOT 90 IN_LIST needs_architectures)
      # The emulator is a Hopper, and its counters are to be those of Hopper's code.
      set_property(TARGET ${name}_kernels APPEND PROPERTY CUDA_ARCHITECTURES 90-virtual)
    endif()
    ladder_keep_ptx(${name}_kernels)
    ladder_emulated_chapter(${name}.cpu ${name} ${name}_kernels)
    add_dependencies(${name} ${name}.cpu)
  endif()

  if(NOT LADDER_TESTS)
    return()
  endif()
  file(GLOB unit_tests CONFIGURE_DEPENDS *_test.cpp)
  if(unit_tests)
    ladder_unit_tests(${name}_tests ${unit_tests})
    target_link_libraries(${name}_tests PRIVATE ${name}_kernels)
  endif()
  ladder_sweep_test(${name} check)
  foreach(flags IN LISTS chapter_SWEEPS)
    separate_arguments(words UNIX_COMMAND "${flags}")
    string(REGEX REPLACE " *--| " "." suffix "${flags}")
    ladder_sweep_test(${name} check${suffix} ${words})
  endforeach()
endfunction()

# On the GPU, which `--device` insists on; and at small sizes on the emulator.
function(ladder_sweep_test chapter suffix)
  add_test(NAME ${chapter}.${suffix} COMMAND ${chapter} --check --device 0 ${ARGN})
  set_tests_properties(${chapter}.${suffix} PROPERTIES
    LABELS gpu SKIP_RETURN_CODE 77 TIMEOUT 600 RESOURCE_LOCK gpu)
  if(TARGET ${chapter}.cpu)
    add_test(NAME ${chapter}.cpu.${suffix} COMMAND ${chapter}.cpu --check --small ${ARGN})
    set_tests_properties(${chapter}.cpu.${suffix} PROPERTIES LABELS cpu TIMEOUT 600)
  endif()
endfunction()

# ladder_python_chapter(NEEDS <architecture> PACKAGE <folder>)
#
# Makes the calling folder a chapter whose program is main.py with that package. It has no kernel of
# its own, and uses the library's Python module. Nothing here needs PyTorch to build.
function(ladder_python_chapter)
  cmake_parse_arguments(PARSE_ARGV 0 chapter "" "NEEDS;PACKAGE" "")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  if(NOT LADDER_PROGRAMS)
    return()
  endif()
  ladder_needs("${chapter_NEEDS}")  # Only checked here: the README's table of chapters shows it.
  ladder_python_package(${chapter_PACKAGE})
  configure_file(main.py "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name}" COPYONLY)
  add_custom_target(${name})
  add_dependencies(${name} ladder_binding)
  add_dependencies(chapters ${name})

  if(LADDER_TESTS)
    ladder_python_tests(${name} tests "${PROJECT_SOURCE_DIR}/library/python/tests")
  endif()
endfunction()
