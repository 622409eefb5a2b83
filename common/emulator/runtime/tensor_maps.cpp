/// @file
/// `cuTensorMapEncodeTiled`, the one call of the driver that a program needs for TMA.

#include <cuda.h>
#include <fmt/core.h>

#include "common/emulator/instructions/tensor_map.hpp"
#include "common/emulator/runtime/calls.hpp"

namespace ladder::emulator {
namespace {

int element_bytes_of(CUtensorMapDataType type) {
  switch (type) {
    case CU_TENSOR_MAP_DATA_TYPE_UINT8:
      return 1;
    case CU_TENSOR_MAP_DATA_TYPE_UINT16:
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT16:
    case CU_TENSOR_MAP_DATA_TYPE_BFLOAT16:
      return 2;
    case CU_TENSOR_MAP_DATA_TYPE_UINT32:
    case CU_TENSOR_MAP_DATA_TYPE_INT32:
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT32:
      return 4;
    case CU_TENSOR_MAP_DATA_TYPE_UINT64:
    case CU_TENSOR_MAP_DATA_TYPE_INT64:
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT64:
      return 8;
    default:
      throw Lack("the emulator lacks tensor maps that convert or unpack their elements");
  }
}

void need_for_map(bool holds, std::string_view rule) {
  if (!holds) throw Refusal(cudaErrorInvalidValue, fmt::format("a tensor map needs {}", rule));
}

}  // namespace

extern "C" {

CUresult cuTensorMapEncodeTiled(CUtensorMap* tensorMap, CUtensorMapDataType tensorDataType,
                                cuuint32_t tensorRank, void* globalAddress,
                                const cuuint64_t* globalDim, const cuuint64_t* globalStrides,
                                const cuuint32_t* boxDim, const cuuint32_t* elementStrides,
                                CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion /*l2Promotion*/,
                                CUtensorMapFloatOOBfill oobFill) {
  return static_cast<CUresult>(serve([&] {
    need_for_map(tensorRank >= 1 && tensorRank <= TensorMap::max_rank, "1 to 5 dimensions");
    if (interleave != CU_TENSOR_MAP_INTERLEAVE_NONE || swizzle > CU_TENSOR_MAP_SWIZZLE_128B ||
        oobFill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE ||
        std::count(elementStrides, elementStrides + tensorRank, 1) != tensorRank) {
      throw Lack("the emulator lacks tensor maps that interleave, skip elements or fill with NaN");
    }
    TensorMap map;
    map.address = std::bit_cast<std::uint64_t>(globalAddress);
    map.rank = tensorRank;
    map.swizzle_span = chunk_bytes << swizzle;
    need_for_map(map.address % chunk_bytes == 0, "an address that is a multiple of 16");
    for (unsigned i = 0; i < tensorRank; ++i) {
      need_for_map(globalDim[i] - 1 <= UINT32_MAX, "sizes from 1 to 2^32");
      need_for_map(boxDim[i] - 1 < 256, "a box of 1 to 256 elements each way");
      need_for_map(
          i == 0 || (globalStrides[i - 1] % chunk_bytes == 0 && globalStrides[i - 1] >> 40 == 0),
          "strides that are multiples of 16 bytes, below 2^40");
      map.size[i] = static_cast<std::int64_t>(globalDim[i]);
      map.box[i] = boxDim[i];
      map.stride[i] = i == 0 ? element_bytes_of(tensorDataType)
                             : static_cast<std::int64_t>(globalStrides[i - 1]);
    }
    need_for_map(map.box_row_bytes() % chunk_bytes == 0,
                 "a box whose rows are a multiple of 16 bytes");
    need_for_map(map.box_rows() * map.box_row_bytes() <= 256 << 10,
                 "a box that fits in shared memory");
    if (swizzle != CU_TENSOR_MAP_SWIZZLE_NONE) {
      need_for_map(map.box_row_bytes() <= map.swizzle_span,
                   "a box whose rows are no longer than its swizzle");
      if (map.box_row_bytes() < map.swizzle_span)
        throw Lack("the emulator lacks boxes that are narrower than their swizzle");
    }
    static_assert(sizeof map <= sizeof *tensorMap);
    std::memcpy(tensorMap, &map, sizeof map);
  }));
}
}

}  // namespace ladder::emulator
