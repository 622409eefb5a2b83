# The version that the tuning cache stores with a chapter's winners. See docs/tuning.md.

# Sources that differ from a release's but whose variants take about the same times keep that release's
# version, so that users' stored winners stay valid. Each entry is <hash of today's>=<version>.
set(ladder_same_kernels
  6348c02253bc=1fcbd1777422  # Chapter 07
  7c4d75fb94bc=91d3b167315f  # Chapter 13
  110bf92f0afa=f49655540f19  # Chapter 14
  94e0b9c49453=96171f33453d  # Chapter 15
  253f063b2a25=bb75c032b9ba  # Chapter 17
  8c909f5a740a=c04dad851b19  # Chapter 20
)

# Sets `result` to a hash of the code that the kernels in these folders are compiled from. Comments
# and white space do not count.
function(ladder_tuning_version result)
  set(code "")
  foreach(folder IN LISTS ARGN ITEMS common/ptx common/tile)
    file(GLOB files CONFIGURE_DEPENDS
         "${PROJECT_SOURCE_DIR}/${folder}/*.cu*" "${PROJECT_SOURCE_DIR}/${folder}/*.[ch]pp")
    list(FILTER files EXCLUDE REGEX "${ladder_not_kernels}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
    foreach(file IN LISTS files)
      file(READ "${file}" text)
      string(REGEX REPLACE "//[^\n]*|[ \t\r\n]" "" text "${text}")
      string(APPEND code "${text}")
    endforeach()
  endforeach()
  string(SHA256 hash "${code}")
  string(SUBSTRING ${hash} 0 12 hash)
  if(ladder_same_kernels MATCHES "${hash}=([0-9a-f]+)")
    set(hash ${CMAKE_MATCH_1})
  endif()
  set(${result} ${hash} PARENT_SCOPE)
endfunction()
