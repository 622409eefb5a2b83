# What `cmake --install`, CPack and `pip install` take from the build.

if(SKBUILD)
  install(TARGETS ladder_binding LIBRARY DESTINATION kernel_ladder)
  return()
endif()

include(CMakePackageConfigHelpers)
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/KernelLadder")
install(TARGETS kernel_ladder EXPORT KernelLadderTargets FILE_SET HEADERS)
install(EXPORT KernelLadderTargets NAMESPACE KernelLadder:: DESTINATION "${package_folder}")
configure_file(library/KernelLadderConfig.cmake.in package/KernelLadderConfig.cmake @ONLY)
write_basic_package_version_file(package/KernelLadderConfigVersion.cmake
                                 COMPATIBILITY SameMinorVersion)
install(DIRECTORY "${PROJECT_BINARY_DIR}/package/" DESTINATION "${package_folder}")
install(FILES LICENSE TYPE DOC)

if(LADDER_PROGRAMS)
  set(programs ${ladder_chapters})
  list(REMOVE_ITEM programs 22_pytorch)
  foreach(name IN LISTS ladder_chapters)
    if(TARGET ${name}.cpu)  # The program hands --cpu to this one, beside it.
      list(APPEND programs ${name}.cpu)
    endif()
  endforeach()
  # cuBLAS is seldom on the loader's path.
  cmake_path(GET CUDA_cublas_LIBRARY PARENT_PATH cublas_folder)
  set_property(TARGET ${programs} APPEND PROPERTY INSTALL_RPATH "${cublas_folder}")
  install(TARGETS ${programs} RUNTIME DESTINATION bin)

  install(PROGRAMS chapters/22_pytorch/main.py DESTINATION bin RENAME 22_pytorch)
  install(DIRECTORY library/python/kernel_ladder chapters/22_pytorch/llama_layer
          DESTINATION ${ladder_python_folder} PATTERN __pycache__ EXCLUDE)
  install(TARGETS ladder_binding LIBRARY DESTINATION ${ladder_python_folder}/kernel_ladder)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME "kernel-ladder-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR}")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "${PROJECT_SOURCE_DIR}/(\\.git|build[^/]*)/")
  include(CPack)
endif()
