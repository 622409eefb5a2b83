/// @file
/// TensorMaps keeps the maps that it has encoded. The emulator's maps can be read, so these tests
/// see whether a kept one is ever handed out for another matrix.

#include "common/tile/tensor_map.hpp"

#include <gmock/gmock.h>

#include <cstring>
#include <random>

#include "common/emulator/instructions/tensor_map.hpp"

namespace ladder::emulator {
namespace {

TEST(TensorMaps, EachMapDescribesItsOwnMatrixAndBox) {
  // These few values make repeats, near misses and collisions in the cache all common.
  std::vector<fp16> memory(1 << 16);
  std::mt19937 random(1);
  const auto draw = [&](int count) { return static_cast<int>(random() % count); };
  for (int i = 0; i < 20'000; ++i) {
    const Matrix<fp16> matrix{&memory[std::size_t{8} * draw(64)], 100 + draw(2), 64 + draw(2),
                              std::int64_t{8} * (9 + draw(2))};
    const int box_rows = 8 * (1 + draw(4));
    const int row_bytes = 64 << draw(2);
    TensorMaps maps;
    const CUtensorMap bytes = maps.describe(matrix, box_rows, L2Promotion::bytes_256, row_bytes);
    ASSERT_TRUE(maps.status().ok());

    TensorMap map;
    std::memcpy(static_cast<void*>(&map), &bytes, sizeof map);
    ASSERT_EQ(map.address, Footprint(matrix).address);
    ASSERT_EQ(map.size[0], matrix.cols);
    ASSERT_EQ(map.size[1], matrix.rows);
    ASSERT_EQ(map.stride[1], 2 * matrix.stride);
    ASSERT_EQ(map.box_rows(), box_rows);
    ASSERT_EQ(map.box_row_bytes(), row_bytes);
  }
}

TEST(TensorMaps, AFailureIsNotKept) {
  std::vector<fp16> memory(1 << 16);
  for (int attempt = 0; attempt < 2; ++attempt) {
    TensorMaps maps;
    maps.describe(Matrix<fp16>{memory.data(), 512, 64, 64}, 257);
    EXPECT_EQ(maps.status().code, Status::Code::cuda_error);
  }
}

}  // namespace
}  // namespace ladder::emulator
