# A reader waits for the harness and the emulator to build before their first chapter runs, and most
# of a small file's time goes to its headers. So these are unity builds, which read each header once.

# ladder_compile_as_one(<target> [<optimisation flag for its C++>...])
#
# Compiles the target's C++ sources as one file and its CUDA sources as another. CMake's own
# UNITY_BUILD leaves CUDA out before 3.31. A source with options of its own stays apart. Names in
# the sources' unnamed namespaces must differ. Call it after target_link_libraries.
function(ladder_compile_as_one target)
  get_target_property(sources ${target} SOURCES)
  set(compiled "")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source EXTENSION extension)
    get_source_file_property(options "${source}" COMPILE_OPTIONS)
    if(options)
      list(APPEND compiled "${source}")
    else()
      list(APPEND included${extension} "${source}")
      cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${PROJECT_SOURCE_DIR}")
      string(APPEND text${extension} "#include \"${source}\"  // NOLINT(bugprone-suspicious-include)\n")
    endif()
  endforeach()
  foreach(extension .cpp .cu)
    if(included${extension})
      set(whole "${CMAKE_CURRENT_BINARY_DIR}/${target}.unity${extension}")
      file(GENERATE OUTPUT "${whole}" CONTENT "${text${extension}}")
      list(APPEND compiled "${whole}")
    endif()
  endforeach()
  set_property(TARGET ${target} PROPERTY SOURCES ${compiled})
  set_property(TARGET ${target} PROPERTY LADDER_UNITY ON)  # For Dependencies.cmake.
  target_compile_options(${target} PRIVATE "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<NOT:$<CONFIG:Debug>>>:${ARGN}>")

  # Nothing builds this. It gives each file a command of its own, for editors.
  get_target_property(libraries ${target} LINK_LIBRARIES)
  add_library(${target}_files OBJECT EXCLUDE_FROM_ALL ${included.cpp} ${included.cu})
  target_link_libraries(${target}_files PRIVATE ${libraries})
endfunction()
