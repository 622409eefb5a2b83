/// @file
/// `cp.async.bulk.tensor.3d` (sm_90): TMA loads from one matrix of a stack. The tensor map comes
/// from `TensorMaps::describe` of a Stack.
#pragma once

#include "common/ptx/tma.cuh"

namespace ladder::ptx {

/// `cp.async.bulk.tensor.3d` starts a TMA load of the box whose top left corner is `at` in matrix
/// number `matrix`. What lies outside that matrix arrives as zeros.
__device__ inline void cp_async_bulk_tensor_load(void* shared, const CUtensorMap& map, int matrix,
                                                 Position at, Barrier& barrier) {
  const std::int32_t coordinates[] = {at.col, at.row, matrix};
  cuda::ptx::cp_async_bulk_tensor(cuda::ptx::space_cluster, cuda::ptx::space_global, shared, &map,
                                  coordinates, &barrier);
}

}  // namespace ladder::ptx
