# The programs behind ./run learn. See docs/learn.md.

add_library(ladder_tasks OBJECT grader/tasks.cpp grader/plain_tasks.cpp)
target_link_libraries(ladder_tasks PUBLIC ladder_harness)
ladder_link_jobs(ladder_tasks grader/tasks.cpp)
ladder_compile_as_one(ladder_tasks -O0)

add_library(ladder_run_cases OBJECT grader/run_cases.cpp)
target_link_libraries(ladder_run_cases PUBLIC ladder_harness PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(ladder_run_cases PRIVATE -O0)

# An answer is loaded into this program, and takes the emulator's calls and ladder_core's from it.
add_executable(grader grader/main.cpp)
set_target_properties(grader PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_link_options(grader PRIVATE -rdynamic)
target_link_libraries(grader PRIVATE ladder_emulator ladder_run_cases ladder_tasks ${CMAKE_DL_LIBS})

add_library(ladder_timed_chapter OBJECT grader/timed_chapter.cpp)
target_link_libraries(ladder_timed_chapter PRIVATE ladder_harness)

# What learn/compiler.py needs to know of this build, a word on each line.
file(GENERATE OUTPUT compilers.txt CONTENT "${CMAKE_CUDA_COMPILER}\n${CMAKE_CXX_COMPILER}\n")
set(timer "$<TARGET_OBJECTS:ladder_timed_chapter>" "$<TARGET_OBJECTS:ladder_tasks>"
          "$<TARGET_OBJECTS:ladder_main>" -Wl,--start-group)
get_target_property(libraries ladder_tasks LINK_LIBRARIES)
foreach(library IN LISTS libraries ITEMS ladder_tune ladder_core fmt::fmt CUDA::cublas CUDA::cublasLt
                                         CUDA::cudart_static)
  list(APPEND timer "$<TARGET_FILE:${library}>" "-Wl,-rpath,$<TARGET_FILE_DIR:${library}>")
endforeach()
list(APPEND timer -Wl,--end-group -pthread -ldl -lrt)
list(JOIN timer "\n" timer)
file(GENERATE OUTPUT timer.link CONTENT "${timer}\n")
add_custom_target(timer)
add_dependencies(timer ladder_timed_chapter ladder_main grader)

if(LADDER_TESTS)
  get_property(registrations GLOBAL PROPERTY ladder_registrations)
  add_executable(chapter_grader tests/chapter_grader.cpp)
  set_target_properties(chapter_grader PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  target_link_libraries(chapter_grader PRIVATE ladder_emulator ladder_run_cases ladder_tasks ${registrations})
  ladder_python_tests(learn tests)
  get_directory_property(tests TESTS)
  set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT "LADDER_BUILD_DIR=${PROJECT_BINARY_DIR}")
  # These two compile and emulate for minutes and never use a GPU, so other tests need not wait.
  set_tests_properties(learn.test_command learn.test_exercises PROPERTIES
                       RESOURCE_LOCK "" LABELS cpu TIMEOUT 1200 COST 200)
endif()
