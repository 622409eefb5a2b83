# The build folder has the layout of an installation, so one script finds the packages in both.
set(ladder_python_folder lib/kernel_ladder/python)

# Copies a Python package from the calling folder into the build, and deletes the copies of modules
# that it no longer has.
function(ladder_python_package package)
  set(copies "${PROJECT_BINARY_DIR}/${ladder_python_folder}")
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${package}/*.py)
  file(GLOB stale "${copies}/${package}/*.py")
  foreach(module IN LISTS modules)
    configure_file(${module} "${copies}/${module}" COPYONLY)
    list(REMOVE_ITEM stale "${copies}/${module}")
  endforeach()
  if(stale)
    file(REMOVE ${stale})
  endif()
endfunction()
