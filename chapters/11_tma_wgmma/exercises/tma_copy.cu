/// @file
/// Copy a matrix, with TMA for the loads.
///
/// A block takes one box of 64×64. The tensor map, and the stores from shared memory, are written.
/// Write what brings the box: the mbarrier, the TMA load and the wait. The wrappers are in
/// common/ptx/mbarrier.cuh and common/ptx/tma.cuh.

#include "common/core/copy.hpp"
#include "common/core/launch.cuh"
#include "common/ptx/tma.cuh"
#include "common/tile/tensor_map.hpp"
#include "common/tile/tile_order.hpp"
#include "common/tile/vector_access.cuh"

using namespace ladder;

constexpr int side = 64;
constexpr int threads = 128;

struct Shared {
  SwizzledTile<fp16, side> box;
  ptx::Barrier full;
};

__global__ void copy_kernel(const __grid_constant__ CUtensorMap map, Copy args) {
  auto& [box, full] = shared_memory<Shared>();
  const Position corner = tile_corner(args.to, side, side, blockIdx.x);

#if SKELETON
  // TODO: Bring the box at `corner` to `box`, and make every thread wait until it has landed.
#elif NAIVE
  for (int i = threadIdx.x * 8; i < side * side; i += threads * 8) {
    store_vector(box.chunk(i / side, i % side),
                 load_vector(args.from.from(corner.row, corner.col), i / side, i % side));
  }
#else
  if (threadIdx.x == 0) {
    ptx::mbarrier_init(full, 1);
    ptx::mbarrier_arrive_expect_tx(full, sizeof(box));
    ptx::cp_async_bulk_tensor_load(&box, map, corner, full);
  }
  __syncthreads();  // No thread may wait at the barrier before it exists.
  ptx::mbarrier_wait_parity(full, 0);
#endif

  const Matrix<fp16> to = args.to.from(corner.row, corner.col);
  for (int i = threadIdx.x * 8; i < side * side; i += threads * 8) {
    store_vector(to, i / side, i % side, load_vector(box.chunk(i / side, i % side)));
  }
}

Status solve(const Copy& args, const Context& context) {
  TensorMaps maps;
  const CUtensorMap map = maps.describe(args.from, side);
  if (!maps.status().ok()) return maps.status();
  return launch<copy_kernel>({tile_count(args.to, side, side), threads, sizeof(Shared)}, context,
                             map, args);
}
