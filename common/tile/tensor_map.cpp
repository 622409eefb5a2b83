#include "common/tile/tensor_map.hpp"

#include <cudaTypedefs.h>

#include <array>

#include "common/tile/swizzle.hpp"

namespace ladder {
namespace {

using Encoder = PFN_cuTensorMapEncodeTiled_v12000;

/// Looks up the driver's `cuTensorMapEncodeTiled` through the runtime. Linking to it directly would
/// keep a program from starting where there is no driver.
Encoder find_encoder() {
  constexpr unsigned since_cuda_12 = 12000;
  void* function = nullptr;
  const cudaError_t error = cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function,
                                                             since_cuda_12, cudaEnableDefault);
  return error == cudaSuccess ? reinterpret_cast<Encoder>(function) : nullptr;
}

}  // namespace

CUtensorMap TensorMaps::encode(const void* data, const Footprint& matrix, int box_rows,
                               L2Promotion promotion) {
  static const Encoder encoder = find_encoder();
  CUtensorMap map{};
  if (encoder == nullptr) {
    status_ = Status::unsupported("this driver cannot build tensor maps");
    return map;
  }
  // A tensor map lists the fastest dimension first: columns, then rows.
  const std::array<cuuint64_t, 2> size{cuuint64_t(matrix.cols), cuuint64_t(matrix.rows)};
  const cuuint64_t pitch = matrix.stride * matrix.element_bytes;
  const std::array<cuuint32_t, 2> box{cuuint32_t(swizzle_row_bytes / matrix.element_bytes),
                                      cuuint32_t(box_rows)};
  const std::array<cuuint32_t, 2> every_element{1, 1};
  const auto type =
      matrix.element_bytes == 1 ? CU_TENSOR_MAP_DATA_TYPE_UINT8 : CU_TENSOR_MAP_DATA_TYPE_UINT16;
  const auto l2_promotion = promotion == L2Promotion::bytes_128
                                ? CU_TENSOR_MAP_L2_PROMOTION_L2_128B
                                : CU_TENSOR_MAP_L2_PROMOTION_L2_256B;
  const CUresult result =
      encoder(&map, type, size.size(), const_cast<void*>(data), size.data(), &pitch, box.data(),
              every_element.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
              l2_promotion, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (result != CUDA_SUCCESS) {
    status_ = {Status::Code::cuda_error, "the driver could not build a tensor map"};
  }
  return map;
}

}  // namespace ladder
