/// @file
/// Step 0: TMA and an mbarrier on their own, before any product: a copy of a matrix.
///
/// A block takes one box. One thread asks TMA to bring it to shared memory, all the threads wait at
/// the mbarrier until it has landed, and then they write it out with ordinary stores.

#include "common/core/launch.cuh"
#include "common/ptx/tma.cuh"
#include "common/tile/tensor_map.hpp"
#include "common/tile/tile_order.hpp"
#include "common/tile/vector_access.cuh"
#include "common/tile/warp_layout.hpp"
#include "steps.hpp"

namespace ladder::tma_wgmma::steps {
namespace {

constexpr int box_rows = 128;
constexpr int box_cols = swizzle_cols;
constexpr int threads = 256;

struct Shared {
  SwizzledTile<fp16, box_rows> box;
  ptx::Barrier full;
};

/// `__grid_constant__` lets TMA read the tensor map where it is, among the parameters.
__global__ void __launch_bounds__(threads)
    copy_kernel(const __grid_constant__ CUtensorMap from, Matrix<fp16> to) {
  auto& [box, full] = shared_memory<Shared>();
  const Position corner = tile_corner(to, box_rows, box_cols, blockIdx.x);

  if (threadIdx.x == 0) {
    ptx::mbarrier_init(full, 1);
    ptx::mbarrier_arrive_expect_tx(full, sizeof(box));
    ptx::cp_async_bulk_tensor_load(&box, from, corner, full);
  }
  __syncthreads();  // No thread may wait at the barrier before it exists.
  ptx::mbarrier_wait_parity(full, 0);

  for (int v = threadIdx.x; v < box_rows * swizzle_chunks; v += threads) {
    const auto [row, col] = vector_position<fp16>(v, box_cols);
    store_vector(to.from(corner.row, corner.col), row, col, load_vector(box.chunk(row, col)));
  }
}

}  // namespace

Status copy(const Copy& args, const Context& context) {
  if (const auto status = early_exit(args)) return *status;
  TensorMaps maps;
  const CUtensorMap from = maps.describe(args.from, box_rows);
  if (!maps.status().ok()) return maps.status();
  const Grid grid{tile_count(args.to, box_rows, box_cols), threads, sizeof(Shared)};
  return launch<copy_kernel>(grid, context, from, args.to);
}

}  // namespace ladder::tma_wgmma::steps
