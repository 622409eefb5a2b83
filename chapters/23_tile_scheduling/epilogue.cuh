/// @file
/// Chapter 23's epilogue for a tile that covers all of K. As in chapter 13, `stmatrix` writes it to
/// shared memory, and TMA stores it from there. But a large tile leaves few registers and little
/// shared memory, so it goes out in small subtiles, and as many as fit are held back.
#pragma once

#include "common/ptx/matrix_move.cuh"
#include "common/tile/store_fragments.cuh"
#include "shared.cuh"

namespace ladder::tile_scheduling {

/// A Buffer holds a subtile in rows of C. With `swap_ab` those are 32 rows of 128 bytes, and
/// otherwise 64 rows of 64 bytes. Each warp of a consumer has TMA store a quarter of it, one box.
template <typename T>
using Buffer = SwizzledTile<T, subtile_cols>;

constexpr int swapped_box_rows = subtile_cols / ptx::warpgroup_warps;

/// A thread's part of a subtile, rounded to 16 bits: its registers for two `stmatrix`.
struct Subtile {
  std::uint32_t squares[subtile_cols / square_side][4];
};

/// Returns the first column of subtile `index`. The last one moves back to end with the tile.
__host__ __device__ constexpr int subtile_start(int index, int block_n) {
  return min(index * subtile_cols, block_n > subtile_cols ? block_n - subtile_cols : 0);
}

/// Rounds subtile `index` of one slab's accumulator.
template <typename T, int count>
__device__ Subtile round_subtile(const float (&acc)[count][4], int index) {
  const int first = subtile_start(index, count * fragment_cols) / fragment_cols;
  Subtile subtile;
  pack_square<T>(subtile.squares[0], acc, first);
  pack_square<T>(subtile.squares[1], acc, first + 2);
  return subtile;
}

/// Writes a warp's part of a subtile to a buffer.
template <typename T>
__device__ void fill(Buffer<T>& buffer, const Subtile& subtile, int warp, bool swap_ab) {
  const int lane = threadIdx.x % warp_size;
  const int quarter = warp % ptx::warpgroup_warps;
  if (swap_ab) {
    const auto [row, col] = square_row_transposed(lane);
    T* first = buffer.chunk(row, quarter * fragment_rows + col);
    ptx::stmatrix_trans(first, subtile.squares[0]);
    ptx::stmatrix_trans(first + square_side * swizzle_cols, subtile.squares[1]);
  } else {
    const auto [row, col] = square_row(lane);
    T* first = buffer.elements[quarter * swapped_box_rows] + row * subtile_cols;
    const int place = col ^ row / 2 % 4 * vector_size<T>;  // This is the 64-byte swizzle.
    ptx::stmatrix(first + place, subtile.squares[0]);
    ptx::stmatrix(first + (place ^ square_side), subtile.squares[1]);
  }
}

/// Stores a swapped box where TMA cannot. The rows of C may start anywhere, so neighbouring lanes
/// store neighbouring elements.
template <typename T>
__device__ void store_by_lanes(const T (*box)[swizzle_cols], const Matrix<T>& c) {
  const int lane = threadIdx.x % warp_size;
  T* to = c.data + lane;
#pragma unroll 1
  for (int row = 0; row < min(swapped_box_rows, c.rows); ++row, to += c.stride) {
    const unsigned place = lane ^ row * vector_size<T>;  // This undoes the swizzle.
    const T left = box[row][place];
    const T right = box[row][place ^ warp_size];
    if (lane < c.cols) to[0] = left;
    if (lane + warp_size < c.cols) to[warp_size] = right;
  }
}

/// Calls `store` with the place in C of a warp's box of subtile `index`, unless there is nothing to
/// store. `corner` is the slab's, and `quarter` counts the warps of the consumer.
template <int block_n, typename T, typename Store>
__device__ void place_box(const Params<T>& params, Corner corner, int index, int quarter,
                          const Store& store) {
  const bool swap_ab = params.plan.swap_ab;
  const int start = subtile_start(index, block_n);
  const int own = start + quarter * swapped_box_rows;
  const unsigned row = swap_ab ? corner.col + own : corner.row + quarter * fragment_rows;
  const unsigned col = swap_ab ? corner.row : corner.col + start;
  // A swapped box may be part of the subtile before, or lie beyond the tile. With `&&` for `&`,
  // each of these tests could become a branch.
  const bool is_new = !swap_ab | ((own >= index * subtile_cols) & (own < block_n));
  if (is_new & (row < unsigned(params.c.rows)) & (col < unsigned(params.c.cols))) {
    store(box_at(row, col));
  }
}

/// Stores this warp's box of each of `count` buffers. `buffer(i)` holds subtile `first + i` of the
/// slab at `corner`. The TMA stores are unrolled and share one commit, because a loop that commits
/// each of them takes some 200 clocks a turn, which is longer than the store itself.
template <int block_n, int count, typename T, typename Buffers>
__device__ void send(const Buffers& buffer, const Params<T>& params, Corner corner, int first,
                     int warp) {
  const int quarter = warp % ptx::warpgroup_warps;
  const auto box = [&](int i) { return &buffer(i).elements[quarter * swapped_box_rows]; };
  if (!params.tma_stores_c) {
#pragma unroll 1
    for (int i = 0; i < count; ++i) {
      place_box<block_n>(params, corner, first + i, quarter, [&](Position at) {
        store_by_lanes(box(i), params.c.from(at.row, at.col));
      });
    }
  } else if (ptx::elect_sync()) {
#pragma unroll
    for (int i = 0; i < count; ++i) {
      place_box<block_n>(params, corner, first + i, quarter, [&](Position at) {
        ptx::cp_async_bulk_tensor_store(params.c_map, at, box(i));
      });
    }
    ptx::cp_async_bulk_commit_group();
  }
}

/// Stores a block's last tile. No mainloop follows to hide it, but it needs no buffers either. Only
/// this consumer reads its own slabs of `mma_a`, so each of those now takes two subtiles.
/// `rounded(slab, index)` returns a subtile.
template <int slabs, int block_n, typename T, typename Rounded>
__device__ void store_last_tile(const Rounded& rounded, Shared& shared, const Params<T>& params,
                                Corner corner, int warp) {
  constexpr int subtiles = ceil_div(block_n, subtile_cols);
  const int warpgroup = warp / ptx::warpgroup_warps;
  unsigned char* own = shared.storage() + warpgroup * slabs * slab_bytes;
  ptx::bar_sync_warpgroup(warpgroup);  // All four warps' wgmmas have finished.
#pragma unroll
  for (int slab = 0; slab < slabs; ++slab, own += slab_bytes, corner.row += slab_rows) {
    const auto buffer = [&](int i) -> Buffer<T>& {
      return reinterpret_cast<Buffer<T>*>(own + i / 2 * params.geometry.stage_bytes)[i % 2];
    };
    const auto fill_all = [&](bool swap_ab) {
#pragma unroll
      for (int i = 0; i < subtiles; ++i) {
        fill(buffer(i), rounded(slab, i), warp, swap_ab);
      }
    };
    params.plan.swap_ab ? fill_all(true) : fill_all(false);  // One branch serves all the subtiles.
    ptx::fence_proxy_async();
    ptx::bar_sync_warpgroup(warpgroup);
    send<block_n, subtiles>(buffer, params, corner, 0, warp);
  }
}

/// A FinishedTile stores each tile of a persistent block but the last. It holds the tile's last
/// `most_held` subtiles in registers, to be stored during the next mainloop, and stores the others
/// at once. The whole warpgroup calls each function.
template <typename T, int slabs, int block_n, int most_held>
class FinishedTile {
 public:
  __device__ FinishedTile(Shared& shared, const Params<T>& params, int warp)
      : shared_(shared), params_(params), warp_(warp) {}

  /// Returns whether the store of every subtile has been started.
  [[nodiscard]] __device__ bool stored() const { return next_ == subtiles; }

  /// Takes a tile out of the accumulator, which is then free. The one before must be `stored()`.
  /// `subtile_of(slab, index)` rounds a subtile.
  template <typename Rounded>
  __device__ void take(const Rounded& subtile_of, Corner corner) {
    const auto rounded = [&](int i) { return subtile_of(i / slab_subtiles, i % slab_subtiles); };
    corner_ = corner;
    next_ = 0;
#pragma unroll
    for (int i = first_held; i < subtiles; ++i) held_[i - first_held] = rounded(i);
#pragma unroll 1
    while (next_ < first_held) store_one_of<0, first_held>(rounded);
  }

  /// Stores the next of the subtiles that are held.
  __device__ void store_next_subtile() {
    store_one_of<first_held, subtiles>([&](int i) { return held_[i - first_held]; });
  }

 private:
  static constexpr int slab_subtiles = ceil_div(block_n, subtile_cols);
  static constexpr int subtiles = slabs * slab_subtiles;
  static constexpr int first_held = subtiles - min(subtiles, most_held);

  /// Writes `subtile(next_)` to the buffer. Registers cannot be indexed at run time, so the code
  /// has a `fill` for each subtile from `first` to before `last`, and only one of them runs.
  template <int first, int last, typename Subtiles>
  __device__ void fill_next(Buffer<T>& buffer, const Subtiles& subtile) const {
    if constexpr (first < last) {
      if (next_ == first) fill(buffer, subtile(first), warp_, params_.plan.swap_ab);
      fill_next<first + 1, last>(buffer, subtile);
    }
  }

  /// Stores `subtile(next_)` through the next of this consumer's buffers.
  template <int first, int last, typename Subtiles>
  __device__ void store_one_of(const Subtiles& subtile) {
    const Geometry& geometry = params_.geometry;
    const int warpgroup = warp_ / ptx::warpgroup_warps;
    if (next_buffer_ == geometry.buffers) {  // All are used, so wait until TMA has read them.
      next_buffer_ = 0;
      ptx::cp_async_bulk_wait_group_read<0>();
      ptx::bar_sync_warpgroup(warpgroup);
    }
    auto* buffers =
        reinterpret_cast<Buffer<T>*>(shared_.storage() + geometry.stages * geometry.stage_bytes);
    Buffer<T>& buffer = buffers[warpgroup * geometry.buffers + next_buffer_++];
    fill_next<first, last>(buffer, subtile);
    ptx::fence_proxy_async();
    ptx::bar_sync_warpgroup(warpgroup);
    const int slab = next_ < slab_subtiles ? 0 : slabs - 1;
    const auto only = [&](int /*index*/) -> Buffer<T>& { return buffer; };
    send<block_n, 1>(only, params_, {corner_.row + slab * slab_rows, corner_.col},
                     next_ - slab * slab_subtiles, warp_);
    ++next_;
  }

  Shared& shared_;
  const Params<T>& params_;
  int warp_;
  Subtile held_[subtiles - first_held];
  Corner corner_;        // The corner of this consumer's part of the tile.
  int next_ = subtiles;  // The subtile to store next.
  int next_buffer_ = 0;
};

}  // namespace ladder::tile_scheduling
