file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
ladder_unit_tests(common_tests ${sources})
target_link_libraries(common_tests PRIVATE nlohmann_json::nlohmann_json)
ladder_python_tests(programs .)

if(LADDER_EMULATOR)
  add_subdirectory(../emulator/tests emulator)
endif()
