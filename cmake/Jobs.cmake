# Each folder of common/jobs is a library of its own, so a chapter waits only for the jobs that it uses.

# ladder_link_jobs(<target> <file>...)
#
# Links a target with the jobs whose headers these files include.
function(ladder_link_jobs target)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  foreach(file IN LISTS ARGN)
    file(STRINGS "${file}" jobs REGEX "^#include \"common/jobs/")
    list(TRANSFORM jobs REPLACE "^#include \"common/jobs/([^/]+)/.*" "ladder_job_\\1")
    list(REMOVE_ITEM jobs ${target})
    target_link_libraries(${target} PUBLIC ${jobs})
  endforeach()
endfunction()

# ladder_job(<folder>)
function(ladder_job folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB files CONFIGURE_DEPENDS "${folder}/*.[ch]pp" "${folder}/*.cu" "${folder}/*.cuh")
  add_library(ladder_job_${name} STATIC ${files})
  target_link_libraries(ladder_job_${name} PUBLIC ladder_harness PRIVATE CUDA::cublas CUDA::cublasLt)
  ladder_link_jobs(ladder_job_${name} ${files})
  ladder_compile_as_one(ladder_job_${name})
endfunction()
