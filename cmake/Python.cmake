# The build folder has the layout of an installation, so one script finds the packages in both.
set(ladder_python_folder lib/kernel_ladder/python)

# Copies a Python package from the calling folder into the build.
function(ladder_python_package package)
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${package}/*.py)
  foreach(module IN LISTS modules)
    configure_file(${module} "${PROJECT_BINARY_DIR}/${ladder_python_folder}/${module}" COPYONLY)
  endforeach()
endfunction()
