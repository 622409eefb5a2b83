# The program behind ./run fit. An object library keeps the models, which nothing refers to by name.
file(GLOB sources CONFIGURE_DEPENDS *.cpp models/*.cpp)
list(FILTER sources EXCLUDE REGEX "(/main|_test)\\.cpp$")
add_library(ladder_fit OBJECT ${sources})
target_link_libraries(ladder_fit PUBLIC ladder_jobs 15_production_shapes_kernels
                      17_fp8_wgmma_kernels)
ladder_compile_as_one(ladder_fit -O1)

add_executable(fit main.cpp)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(fit PRIVATE ladder_fit CLI11::CLI11)

if(LADDER_TESTS)
  ladder_unit_tests(fit_tests fit_test.cpp LINK ladder_fit ON_CPU fit)
  target_compile_definitions(fit_tests PRIVATE LADDER_ROOT="${PROJECT_SOURCE_DIR}")
endif()
