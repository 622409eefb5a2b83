# Runs before project(): finds an nvcc that suits this machine, or says why there is none. CMake's
# own test of the compiler would answer with pages of errors from the toolkit's headers.

# nvcc compiles host code with the compiler that the user chose for the rest, and not with gcc.
if(NOT CMAKE_CUDA_COMPILER_LOADED AND NOT DEFINED CMAKE_CUDA_HOST_COMPILER AND NOT DEFINED CACHE{LADDER_CHECKED_NVCC})
  if(NOT "$ENV{CUDAHOSTCXX}" STREQUAL "")
    find_program(CMAKE_CUDA_HOST_COMPILER "$ENV{CUDAHOSTCXX}")
  elseif(CMAKE_CXX_COMPILER)
    find_program(CMAKE_CUDA_HOST_COMPILER "${CMAKE_CXX_COMPILER}")
  elseif(NOT "$ENV{CXX}" STREQUAL "")
    find_program(CMAKE_CUDA_HOST_COMPILER "$ENV{CXX}")
  endif()
  if(NOT CMAKE_CUDA_HOST_COMPILER)
    unset(CMAKE_CUDA_HOST_COMPILER CACHE)
  endif()
endif()

# Sets `result` to FALSE if this nvcc does not suit, and adds why to the property ladder_objections.
function(ladder_check_nvcc result nvcc)
  separate_arguments(flags UNIX_COMMAND "${CMAKE_CUDA_FLAGS}")
  if(NOT DEFINED CMAKE_CUDA_FLAGS)
    separate_arguments(flags UNIX_COMMAND "$ENV{CUDAFLAGS}")
  endif()
  if(CMAKE_CUDA_HOST_COMPILER)
    list(APPEND flags "-ccbin=${CMAKE_CUDA_HOST_COMPILER}")
  endif()
  execute_process(COMMAND bash "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../scripts/check_toolkit.sh" ${nvcc} ${flags}
                  OUTPUT_VARIABLE objection RESULT_VARIABLE failed)
  if(failed)
    set_property(GLOBAL APPEND_STRING PROPERTY ladder_objections "${objection}")
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

set(ladder_nvcc "${CMAKE_CUDA_COMPILER}")
if(NOT ladder_nvcc AND NOT "$ENV{CUDACXX}" STREQUAL "")
  get_filename_component(ladder_nvcc "$ENV{CUDACXX}" PROGRAM PROGRAM_ARGS arguments)
  separate_arguments(arguments UNIX_COMMAND "${arguments}")
  if(NOT ladder_nvcc)
    set(ladder_nvcc "$ENV{CUDACXX}")
  endif()
  list(APPEND ladder_nvcc ${arguments})
endif()

set(suits TRUE)
if(NOT ladder_nvcc)
  find_program(ladder_found_nvcc nvcc NO_CACHE VALIDATOR ladder_check_nvcc
               PATHS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda /opt/cuda
                     "${CMAKE_CURRENT_LIST_DIR}/../build/cuda" PATH_SUFFIXES bin)
  set(ladder_nvcc "${ladder_found_nvcc}")
  if(ladder_nvcc)
    set(CMAKE_CUDA_COMPILER "${ladder_nvcc}" CACHE FILEPATH "The CUDA compiler")
  else()
    set(suits FALSE)
  endif()
elseif(NOT ladder_nvcc STREQUAL "${LADDER_CHECKED_NVCC}")
  ladder_check_nvcc(suits "${ladder_nvcc}")
endif()

if(NOT suits)
  get_property(objections GLOBAL PROPERTY ladder_objections)
  unset(CMAKE_CUDA_HOST_COMPILER CACHE)  # The cure may be another CXX.
  message(FATAL_ERROR
    "No nvcc was found that can build Kernel Ladder.\n${objections}"
    "Set CUDACXX to the nvcc of a CUDA Toolkit that suits, 12.8 or later. In a checkout of Kernel "
    "Ladder, ./run setup installs one without root. NVIDIA's installers are at "
    "https://developer.nvidia.com/cuda-downloads.")
endif()
set(LADDER_CHECKED_NVCC "${ladder_nvcc}" CACHE INTERNAL "The nvcc that passed check_toolkit.sh")
