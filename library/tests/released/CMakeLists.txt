# What was released keeps working. The data files here are as release 271ebf1 wrote them: never
# regenerate them with a later one.

ladder_python_tests(released .)

ladder_unit_tests(released_harness_tests harness_test.cpp)
get_property(registrations GLOBAL PROPERTY ladder_registrations)
target_link_libraries(released_harness_tests PRIVATE ${registrations} nlohmann_json::nlohmann_json)
target_compile_definitions(released_harness_tests PRIVATE LADDER_RELEASED="${CMAKE_CURRENT_SOURCE_DIR}")

add_library(released_header OBJECT header_test.cpp)
set_target_properties(released_header PROPERTIES CXX_STANDARD 17)
target_link_libraries(released_header PRIVATE KernelLadder::kernels ladder_test_options GTest::gtest)
target_link_libraries(library_tests PRIVATE released_header)
