file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
ladder_unit_tests(common_tests ${sources} host_gemm.cpp)
# The checker's tests spend most of their time in this file, so it alone is optimised.
set_source_files_properties(host_gemm.cpp PROPERTIES COMPILE_OPTIONS -O2)
target_link_libraries(common_tests PRIVATE nlohmann_json::nlohmann_json)
ladder_compile_as_one(common_tests)
ladder_python_tests(programs .)

if(LADDER_EMULATOR)
  add_subdirectory(../emulator/tests emulator)
endif()
