# The shared library that the kernel_ladder package loads. Nothing here needs PyTorch to build.

add_library(ladder_binding MODULE binding.cpp)
target_link_libraries(ladder_binding PRIVATE KernelLadder::kernels ladder_options)
# Our CUDA runtime and PyTorch's have the same symbols, and must not see each other's.
target_link_options(ladder_binding PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
set_target_properties(ladder_binding PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${ladder_python_folder}/kernel_ladder$<0:>")

if(LADDER_PROGRAMS)
  ladder_python_package(kernel_ladder)
else()
  set_target_properties(ladder_binding PROPERTIES EXCLUDE_FROM_ALL ON)  # pip asks for it by name.
endif()
if(LADDER_TESTS)
  ladder_python_tests(library.python tests)
endif()
