/// @file
/// A residual in chapter 23's kernel. It comes the way that C leaves, in reverse.
///
/// Once the tile before has been stored, its buffers and its registers are free for the rest of the
/// mainloop. So TMA loads the residual into the buffers, a batch of subtiles at a time, and
/// `ldmatrix` moves each batch on to the registers. It is added when the last wgmma has finished.
#pragma once

#include "common/ptx/tma_prefetch.cuh"
#include "tiles.cuh"

namespace ladder::tile_scheduling {

/// A TileResidual fetches and adds the residual of one consumer's part of each tile. The whole
/// warpgroup calls each function.
template <typename T, int slabs, int block_n>
class TileResidual {
 public:
  static constexpr int slab_subtiles = ceil_div(block_n, subtile_cols);
  static constexpr int subtiles = slabs * slab_subtiles;
  static constexpr int held = held_subtiles(slabs, block_n);
  using Held = Subtile[held];

  __device__ TileResidual(Shared& shared, const Params<T>& params, const CUtensorMap& map,
                          int batch, int warp)
      : shared_(shared), params_(params), map_(map), batch_(batch), warp_(warp) {
    if (is_loader()) ptx::mbarrier_init(landed(), 1);
  }

  /// Moves the batch before this one from the buffers to `early`, and asks for this one.
  __device__ void fetch(Held& early, Corner corner, int batch) {
    if (batch == 0) {
      ptx::cp_async_bulk_wait_group_read<0>();  // TMA has read the tile before from the buffers.
      return request(corner, 0);
    }
    receive<0, held>(corner, (batch - 1) * batch_,
                     [&](int i, const Subtile& subtile) { early[i] = subtile; });
  }

  /// Adds the subtiles that are held in registers, and then any others straight from the buffers.
  __device__ void add_to(Accumulator<slabs, block_n>& acc, const Held& early, Corner corner) {
    const auto add = [&](int i, const Subtile& subtile) {
#pragma unroll
      for (int r = 0; r < 8; ++r) {  // Two of a subtile's registers make a fragment.
        const int j = i % slab_subtiles * subtile_cols / fragment_cols + r / 2;
        if (j >= block_n / fragment_cols) continue;
        const float2 pair = unpack<T>(subtile.squares[r / 4][r % 4]);
        acc[i / slab_subtiles][j][r % 2 * 2] += pair.x;
        acc[i / slab_subtiles][j][r % 2 * 2 + 1] += pair.y;
      }
    };
#pragma unroll
    for (int i = 0; i < held; ++i) add(i, early[i]);
#pragma unroll 1
    for (int first = held; first < subtiles;) first = receive<held, subtiles>(corner, first, add);
  }

 private:
  /// Asks for the batch that starts at subtile `first`, once every warp is done with the buffers.
  __device__ void request(Corner corner, int first) const {
    ptx::fence_proxy_async();
    ptx::bar_sync_warpgroup(warp_ / ptx::warpgroup_warps);
    if (first < subtiles && is_loader()) {
      const int count = end_of(first) - first;
      ptx::mbarrier_arrive_expect_tx(landed(), count * subtile_bytes);
#pragma unroll 1
      for (int i = 0; i < count; ++i) {
        ptx::cp_async_bulk_tensor_load(buffers() + i, map_, box(corner, first + i), landed());
      }
      if (first < held) prefetch(corner, first, first + count);
    }
    __syncwarp();  // Without this, ptxas moves the mainloop's state out of the uniform registers.
  }

  /// Waits for that batch, and calls `use(i, subtile)` for each of its subtiles, which all lie from
  /// `least` to before `most`. Then it asks for the next batch, and returns where that starts.
  template <int least, int most, typename Use>
  __device__ int receive(Corner corner, int first, const Use& use) {
    const int end = end_of(first);
    ptx::mbarrier_wait_parity(landed(), phase_);
    phase_ ^= 1;
    const unsigned thread = ptx::keep_value(threadIdx.x);  // No address is to stay in a register.
#pragma unroll
    for (int i = least; i < most; ++i) {
      if (i >= first && i < end) use(i, read(buffers()[i - first], thread));
    }
    request(corner, end);
    return end;
  }

  /// Returns true in the one thread that starts the loads. The whole warp must call this.
  [[nodiscard]] __device__ bool is_loader() const {
    return warp_ % ptx::warpgroup_warps == 0 && ptx::elect_sync();
  }

  [[nodiscard]] __device__ ptx::Barrier& landed() const {
    return shared_.residual_landed[warp_ / ptx::warpgroup_warps];
  }

  [[nodiscard]] __device__ Buffer<T>* buffers() const {
    const Geometry& geometry = params_.geometry;
    auto* all = shared_.storage() + geometry.stages * geometry.stage_bytes;
    return reinterpret_cast<Buffer<T>*>(all) + warp_ / ptx::warpgroup_warps * geometry.buffers;
  }

  /// Prefetches into L2 as large a share of the other subtiles as these are of the held ones.
  __device__ void prefetch(Corner corner, int first, int end) const {
#pragma unroll 1
    for (int i = first * (subtiles - held) / held; i < end * (subtiles - held) / held; ++i) {
      ptx::cp_async_bulk_prefetch_tensor(map_, box(corner, held + i));
    }
  }

  /// Returns where a batch ends. One that is not to be held fills the buffers.
  [[nodiscard]] __device__ int end_of(int first) const {
    return first < held ? min(first + batch_, held)
                        : min(first + params_.geometry.buffers, subtiles);
  }

  /// Returns where subtile `index` starts in C. Unlike a store's, the last does not move back.
  [[nodiscard]] __device__ Position box(Corner corner, int index) const {
    const int slab = index < slab_subtiles ? 0 : slabs - 1;
    const unsigned row = corner.row + slab * slab_rows;
    const unsigned col = corner.col + (index - slab * slab_subtiles) * subtile_cols;
    return params_.plan.swap_ab ? box_at(col, row) : box_at(row, col);
  }

  /// Reads a thread's part of a subtile from a buffer. It undoes `fill`.
  __device__ Subtile read(Buffer<T>& buffer, unsigned thread) const {
    const int lane = thread % warp_size;
    const int quarter = thread / warp_size % ptx::warpgroup_warps;
    Subtile subtile;
    if (params_.plan.swap_ab) {
      const auto [row, col] = square_row_transposed(lane);
      const T* first = buffer.chunk(row, quarter * fragment_rows + col);
      ptx::ldmatrix_trans(subtile.squares[0], first);
      ptx::ldmatrix_trans(subtile.squares[1], first + square_side * swizzle_cols);
    } else {
      const auto [row, col] = square_row(lane);
      const T* first = buffer.elements[quarter * swapped_box_rows] + row * subtile_cols;
      const int place = col ^ row / 2 % 4 * vector_size<T>;
      ptx::ldmatrix(subtile.squares[0], first + place);
      ptx::ldmatrix(subtile.squares[1], first + (place ^ square_side));
    }
    return subtile;
  }

  Shared& shared_;
  const Params<T>& params_;
  const CUtensorMap& map_;
  int batch_;  // The subtiles in a batch that is to be held.
  int warp_;
  int phase_ = 0;
};

}  // namespace ladder::tile_scheduling
