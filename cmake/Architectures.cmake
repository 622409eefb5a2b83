# Runs before project(), once `ladder_nvcc` is known: settles `ladder_architectures`, the GPUs to
# build for, as plain numbers.

# Sets `result` to the compute capabilities of this machine's GPUs, or to 75 if it has none. Every
# chapter is then built for the oldest GPU that it claims, with PTX for the driver to finish.
function(ladder_local_architectures result)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE answer RESULT_VARIABLE failed ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" found "${answer}")
  if(failed OR NOT found)
    message(STATUS "No GPU found: building each chapter for the oldest GPU that it claims")
    set(found 75)
  endif()
  set(${result} "${found}" PARENT_SCOPE)
endfunction()

# Sets `result` to the numbers that `text` names, in CMake's spelling, nvcc's or PyTorch's. `source`
# is where the text came from, for a refusal.
function(ladder_read_architectures result source text)
  string(REGEX MATCHALL "[^;, \t\n]+" words "${text}")
  if(words STREQUAL "" OR words STREQUAL "native")
    ladder_local_architectures(words)
    set(source "This machine's GPU")
  elseif(words MATCHES "^all(-major)?$")
    set(words 75 80 86 89 90 100 120)
  endif()
  execute_process(COMMAND ${ladder_nvcc} --list-gpu-arch OUTPUT_VARIABLE known)
  string(REGEX MATCHALL "[0-9]+" known "${known}")

  set(numbers "")
  foreach(word IN LISTS words)
    if(NOT word MATCHES "^(sm_?|compute_)?([1-9][0-9]?)\\.?([0-9])[af]?(-real|-virtual|\\+PTX)?$")
      message(FATAL_ERROR "${source}: '${word}' is not an architecture. Write a list such as "
                          "86;90 or 8.6;9.0, or one of the words native and all.")
    endif()
    set(number ${CMAKE_MATCH_2}${CMAKE_MATCH_3})
    if(number LESS 75)
      message(STATUS "sm_${number} is too old for every chapter: building for sm_75 instead")
      set(number 75)
    elseif(NOT number IN_LIST known)
      list(JOIN known ", " known)
      message(FATAL_ERROR "${source}: '${word}' is unknown to ${ladder_nvcc}, which has ${known}.")
    endif()
    list(APPEND numbers ${number})
  endforeach()
  list(REMOVE_DUPLICATES numbers)
  list(SORT numbers COMPARE NATURAL)
  set(${result} ${numbers} PARENT_SCOPE)
endfunction()

if(DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(source CMAKE_CUDA_ARCHITECTURES)
  set(requested "${CMAKE_CUDA_ARCHITECTURES}")
else()
  set(source CUDAARCHS)
  if(SKBUILD AND "$ENV{CUDAARCHS}" STREQUAL "")  # pip is building the PyTorch package.
    set(source TORCH_CUDA_ARCH_LIST)
  endif()
  set(requested "$ENV{${source}}")
endif()
ladder_read_architectures(ladder_architectures ${source} "${requested}")

# Only a choice that the user made is kept in the cache, so a GPU that turns up later is noticed.
# The cache of a project that includes this one is left alone.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  set(CMAKE_CUDA_ARCHITECTURES "${requested}" CACHE STRING
      "Architectures to build for, such as 86;90. Empty: this machine's GPUs")
endif()
set(CMAKE_CUDA_ARCHITECTURES ${ladder_architectures})
message(STATUS "CUDA architectures: ${ladder_architectures}")
