include(PlantedBugs.cmake)

# The emulator's own rules, with the usual fibers and with those that stand in for Boost's.
add_library(emulator_rules OBJECT rules_test.cpp)
target_link_libraries(emulator_rules PUBLIC ladder_core GTest::gmock GTest::gtest_main)
add_executable(emulator_tests)
add_executable(emulator_ucontext_tests ../fiber_ucontext.cpp)
foreach(program emulator_tests emulator_ucontext_tests)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  target_link_libraries(${program} PRIVATE ladder_emulator emulator_rules)
  gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 TEST_PREFIX ${program}.
                       PROPERTIES LABELS cpu TIMEOUT 120)
endforeach()

# Each instruction on the GPU and on the emulator, for test_instructions_on_gpu.py.
set(probes probe_main.cu warp_probes.cu copy_probes.cu wgmma_probes.cu)
add_executable(instructions ${probes})
target_link_libraries(instructions PRIVATE ladder_core)
ladder_emulated_kernels(instructions_emulated ${probes})
add_executable(instructions.cpu probe_runtime.cpp)
target_link_libraries(instructions.cpu PRIVATE ladder_emulator instructions_emulated)
target_link_options(instructions.cpu PRIVATE LINKER:--wrap=cudaMalloc LINKER:--wrap=cudaMemcpy)
set_target_properties(instructions instructions.cpu PROPERTIES
  CUDA_ARCHITECTURES 90a-real RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
ladder_python_tests(emulator .)
