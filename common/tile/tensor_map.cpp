#include "common/tile/tensor_map.hpp"

#include <array>
#include <optional>
#include <vector>

#include "common/core/device.hpp"
#include "common/core/driver.hpp"

namespace ladder {

CUtensorMap TensorMaps::refuse() {
  status_ = Status::refused(
      "TMA needs separate rows that start on 16-byte boundaries: an aligned pointer, and a row "
      "stride that is a multiple of 16 bytes (chapters 15 and 16 take any)");
  return {};
}

/// The driver takes a tenth of a microsecond to encode a map, and a launch needs up to five. A
/// model comes back to the same weights and buffers for every token, so each thread keeps its
/// recent maps in a direct-mapped cache. A map holds no data, so it stays right whatever happens to
/// the memory.
CUtensorMap TensorMaps::recall(const Description& description, const void* data) {
  struct Entry {
    CUtensorMap map;
    std::optional<Description> description;
  };
  constexpr int log2_entries = 10;
  thread_local std::vector<Entry> cache(1 << log2_entries);

  // The product's top bits depend on all the bits below them (Fibonacci hashing).
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  const std::uint64_t hash = (description.matrix.address + description.box_rows) * golden_ratio;
  Entry& entry = cache[hash >> (64 - log2_entries)];
  if (entry.description != description) {
    const CUtensorMap map = encode(description, data);
    if (!status_.ok()) return map;
    entry = {map, description};
  }
  return entry.map;
}

CUtensorMap TensorMaps::encode(const Description& description, const void* data) {
  const auto& [matrix, box_rows, row_bytes, promotion, matrices, step] = description;
  CUtensorMap map{};
  // The driver needs a context, and `current_device` gives one to a thread that has none.
  if (current_device().architecture < hopper) {
    status_ = Status::unsupported("tensor maps need a GPU with TMA, from Hopper on");
    return map;
  }
  // [encode]
  // A tensor map lists the fastest dimension first: columns, then rows. Only a stack of matrices
  // has a third.
  const cuuint32_t rank = matrices == 0 ? 2 : 3;
  const std::array size{cuuint64_t(matrix.cols), cuuint64_t(matrix.rows), cuuint64_t(matrices)};
  const std::array pitch{cuuint64_t(matrix.stride * matrix.element_bytes),
                         cuuint64_t(step * matrix.element_bytes)};
  const std::array box{cuuint32_t(row_bytes / matrix.element_bytes), cuuint32_t(box_rows), 1U};
  const std::array every_element{1U, 1U, 1U};
  const auto type =
      matrix.element_bytes == 1 ? CU_TENSOR_MAP_DATA_TYPE_UINT8 : CU_TENSOR_MAP_DATA_TYPE_UINT16;
  const auto l2_promotion = promotion == L2Promotion::bytes_128
                                ? CU_TENSOR_MAP_L2_PROMOTION_L2_128B
                                : CU_TENSOR_MAP_L2_PROMOTION_L2_256B;
  const auto swizzle =
      row_bytes == swizzle_row_bytes ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_64B;
  const CUresult result = driver()->encode_tensor_map(
      &map, type, rank, const_cast<void*>(data), size.data(), pitch.data(), box.data(),
      every_element.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, l2_promotion,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  // [encode]
  if (result != CUDA_SUCCESS) {
    status_ = {Status::Code::cuda_error, "the driver could not build a tensor map"};
  }
  return map;
}

}  // namespace ladder
