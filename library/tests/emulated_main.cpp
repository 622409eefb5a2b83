#include <gtest/gtest.h>

#include "common/emulator/emulator.hpp"

int main(int argc, char** argv) {
  // Otherwise the emulator runs ptxas on all of chapter 07's kernels, to count their registers.
  ladder::emulator::settings().blocks_per_sm = 1;
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
