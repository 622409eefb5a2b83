#include <gmock/gmock.h>

#include <array>
#include <climits>
#include <random>
#include <set>

#include "common/core/device.hpp"
#include "common/core/gemm.hpp"
#include "common/tile/tensor_map.hpp"

namespace ladder {
namespace {

using testing::HasSubstr;

TEST(Integer, CeilDivDoesNotOverflow) {
  EXPECT_EQ(ceil_div(INT_MAX, 128), 1 << 24);
  EXPECT_EQ(ceil_div(0, 128), 0);
  EXPECT_EQ(round_up(129, 128), 256);
}

TEST(Device, OnlyAnH20HasSlowerTensorCores) {
  for (const char* name : {"NVIDIA H20", "NVIDIA H20-3e", "NVIDIA H20 MIG 1g.12gb"}) {
    EXPECT_EQ(tensor_share_of(name), 0.25) << name;
  }
  for (const char* name : {"NVIDIA H200", "NVIDIA H100 80GB HBM3", "NVIDIA GH200 480GB", "T4"}) {
    EXPECT_EQ(tensor_share_of(name), 1) << name;
  }
}

TEST(Overlap, IsExactForAnyStrides) {
  std::array<float, 256> memory{};
  std::mt19937 random(1);
  const auto pick = [&] {
    return Matrix<float>{&memory[random() % 40], int(random() % 6), int(random() % 7),
                         int(random() % 13)};
  };
  const auto elements_of = [](const Matrix<float>& matrix) {
    std::set<const float*> elements;
    for (int i = 0; i < matrix.rows * matrix.cols; ++i) {
      elements.insert(&matrix(i / matrix.cols, i % matrix.cols));
    }
    return elements;
  };
  for (int trial = 0; trial < 40000; ++trial) {
    const Matrix<float> first = pick();
    const Matrix<float> second = pick();
    std::set<const float*> shared = elements_of(first);
    elements_of(second).merge(shared);  // This leaves behind what both have.
    ASSERT_EQ(overlap(Footprint(first), Footprint(second)), !shared.empty()) << "trial " << trial;
  }
}

TEST(Overlap, OneRowMayLieInTheGapBetweenAnotherMatrixsRows) {
  std::array<fp16, 4096> x{};
  const Footprint left_half(Matrix<fp16>{x.data(), 32, 64, 128});
  EXPECT_FALSE(overlap(left_half, Footprint(Matrix<fp16>{&x[704], 1, 32, 32})));
  EXPECT_TRUE(overlap(left_half, Footprint(Matrix<fp16>{&x[704], 1, 65, 65})));
}

class EarlyExit : public testing::Test {
 protected:
  std::array<float, 64> memory{};
  Gemm args{{memory.data(), 2, 3, 3}, {&memory[16], 3, 4, 4}, {&memory[32], 2, 4, 4}};

  std::string outcome() {
    const auto status = early_exit(args, {});
    if (!status) return "launch";
    return status->ok() ? "done" : status->message;
  }
};

TEST_F(EarlyExit, LetsAGoodCallThrough) { EXPECT_EQ(outcome(), "launch"); }

TEST_F(EarlyExit, EmptyOutputNeedsNoPointers) {
  args.a = {nullptr, 0, 3, 3};
  args.c = {nullptr, 0, 4, 4};
  EXPECT_EQ(outcome(), "done");
}

TEST_F(EarlyExit, NamesEachBrokenRule) {
  const Gemm good = args;
  const auto expect = [&](const char* rule) {
    EXPECT_THAT(outcome(), HasSubstr(rule));
    args = good;
  };
  args.b.rows = 2;
  expect("differ in K");
  args.c.rows = 1;
  expect("differ in M");
  args.c.cols = 3;
  expect("differ in N");
  args.a.rows = -1;
  expect("negative size");
  args.b.data = nullptr;
  expect("null pointer");
  args.a.stride = -3;
  expect("stride is negative");
  args.a.stride = INT64_MAX;
  expect("address space");
  args.c.stride = 3;
  expect("shorter than its rows");
  args.c.data = &memory[20];
  expect("overlaps an input");
}

TEST(TensorMaps, RefusesRowsThatTmaCannotAddress) {
  alignas(16) std::array<fp16, 64> memory{};
  EXPECT_TRUE(tma_can_address(Matrix<fp16>{memory.data(), 2, 5, 8}));
  EXPECT_FALSE(tma_can_address(Matrix<fp16>{memory.data(), 2, 5, 5}));
  EXPECT_FALSE(tma_can_address(Matrix<fp16>{memory.data(), 2, 16, 8}));
  TensorMaps maps;
  maps.describe(Matrix<fp16>{&memory[1], 2, 8, 8}, 8);
  EXPECT_EQ(maps.status().code, Status::Code::refused);
  EXPECT_THAT(maps.status().message, HasSubstr("16-byte"));
}

}  // namespace
}  // namespace ladder
