file(GLOB sources CONFIGURE_DEPENDS *.cpp instructions/*.cpp machine/*.cpp)
list(FILTER sources EXCLUDE REGEX "/fiber_[a-z]+\\.cpp$")
add_library(ladder_emulator OBJECT ${sources})
target_link_libraries(ladder_emulator PUBLIC ladder_core fmt::fmt)
foreach(function cudaGetDevice cudaDeviceGetAttribute cudaMemset2DAsync
                 cudaGetDriverEntryPointByVersion)
  target_link_options(ladder_emulator INTERFACE LINKER:--wrap=${function})
endforeach()

if(TARGET Boost::context)
  add_library(ladder_fibers STATIC fiber_boost.cpp)
  target_link_libraries(ladder_fibers PRIVATE Boost::context)
else()
  add_library(ladder_fibers STATIC fiber_ucontext.cpp)
endif()
target_link_libraries(ladder_fibers PRIVATE ladder_options)
target_link_libraries(ladder_emulator PUBLIC ladder_fibers)

# An emulated kernel has this folder first on its include path, and finds each header's twin there.
function(ladder_twin header twin)
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/twins/${header}"
       CONTENT "#include \"common/emulator/@twin@\"\n" @ONLY)
endfunction()

ladder_twin(common/core/launch.cuh launch.hpp)
ladder_twin(mma.h wmma.hpp)
file(GLOB wrappers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/common/ptx/*.cuh")
foreach(header IN LISTS wrappers)
  ladder_twin(${header} ptx.hpp)
endforeach()
