/// @file
/// Find the bug. This kernel copies a matrix with TMA. It passed its author's tests, and then hung
/// a GPU for a user whose matrix had ten rows.
///
/// A GPU that hangs says nothing. The emulator says what each thread is waiting for.

#include "common/core/copy.hpp"
#include "common/core/launch.cuh"
#include "common/ptx/tma.cuh"
#include "common/tile/tensor_map.hpp"
#include "common/tile/tile_order.hpp"
#include "common/tile/vector_access.cuh"

using namespace ladder;

constexpr int max_rows = 64;
constexpr int threads = max_rows * swizzle_chunks;

struct Shared {
  SwizzledTile<fp16, max_rows> box;
  ptx::Barrier full;
};

__global__ void copy_kernel(const __grid_constant__ CUtensorMap from, Matrix<fp16> to,
                            int box_rows) {
  auto& shared = shared_memory<Shared>();
  const Position corner = tile_corner(to, box_rows, swizzle_cols, blockIdx.x);
  if (threadIdx.x == 0) ptx::mbarrier_init(shared.full, 1);
  __syncthreads();

  if (threadIdx.x == 0) {
#if SKELETON
    ptx::mbarrier_arrive_expect_tx(shared.full, sizeof(shared.box));
#else
    ptx::mbarrier_arrive_expect_tx(shared.full, box_rows * swizzle_row_bytes);
#endif
    ptx::cp_async_bulk_tensor_load(&shared.box, from, corner, shared.full);
  }
  ptx::mbarrier_wait_parity(shared.full, 0);

  const int row = threadIdx.x / swizzle_chunks;
  const int col = threadIdx.x % swizzle_chunks * vector_size<fp16>;
  if (row >= box_rows) return;
  store_vector(to.from(corner.row, corner.col), row, col, load_vector(shared.box.chunk(row, col)));
}

Status solve(const Copy& args, const Context& context) {
  const int box_rows = min(args.from.rows, max_rows);  // A short matrix needs no rows of zeros.
  TensorMaps maps;
  const CUtensorMap from = maps.describe(args.from, box_rows);
  if (!maps.status().ok()) return maps.status();
  const Grid grid{tile_count(args.to, box_rows, swizzle_cols), threads, sizeof(Shared)};
  return launch<copy_kernel>(grid, context, from, args.to, box_rows);
}
