/// @file
/// Chapter 17's FP8 product with a fused epilogue: the instances of that chapter's kernel, and the
/// way in which they fetch a bias and a residual.

#include "kernel.hpp"

#define LADDER_TEMPLATES_ONLY
#include "chapters/17_fp8_wgmma/kernel.cu"
#include "common/tile/epilogue.cuh"

namespace ladder::fp8_wgmma {
namespace {

/// A StagedAdd is an AddEpilogue whose addends come through shared memory. A consumer's registers
/// hold two accumulators and have no room for them, but its staging buffer is idle during the
/// mainloop. So each warp copies its own 16 rows there, and reads them back with `ldmatrix`.
template <typename C, int block_n>
class StagedAdd : public AddEpilogue<C> {
 public:
  using AddEpilogue<C>::AddEpilogue;

  /// Starts to copy the addends of the warp's rows, whose top left is at `corner` in C.
  template <typename Staging>
  __device__ void fetch(Staging& staging, Position corner) const {
    if (this->count == 0) return;
    ptx::griddepcontrol_wait();
    ptx::cp_async_bulk_wait_group_read<0>();  // TMA has read the previous tile's rows.
    __syncwarp();
    copy(rows_of(staging), this->addends[0].from(corner.row, corner.col));
    if (this->count == 2)
      copy(rows_of(staging) + fragment_rows, this->addends[1].from(0, corner.col));
    ptx::cp_async_commit_group();
  }

  /// Waits for the copies, and adds them to the warp's accumulator.
  template <typename Staging>
  __device__ void add_fetched(ptx::WgmmaAccumulator<block_n>& acc, Staging& staging) const {
    ptx::cp_async_wait_group<0>();
    __syncwarp();
    const Position own = square_row(threadIdx.x % warp_size);
#pragma unroll 1
    for (int i = 0; i < this->count; ++i) {
      // For a bias, every lane gives `ldmatrix` the same row.
      const int row = i == 1 ? fragment_rows : this->addends[0].stride == 0 ? 0 : own.row;
#pragma unroll
      for (int j = 0; j < block_n / square_side; ++j) {
        std::uint32_t square[4];
        ptx::ldmatrix(square, &rows_of(staging)[row][j * square_side + own.col]);
#pragma unroll
        for (int q = 0; q < 4; ++q) {
          const float2 pair = unpack<C>(square[q]);
          acc[2 * j + q / 2][q % 2 * 2] += pair.x;
          acc[2 * j + q / 2][q % 2 * 2 + 1] += pair.y;
        }
      }
    }
  }

 private:
  using Row = C[block_n + vector_size<C>];  // The padding avoids bank conflicts.
  static constexpr int row_vectors = block_n / vector_size<C>;

  /// Returns the buffer as 16 rows for the first addend, and one more for a bias after a residual.
  template <typename Staging>
  __device__ static Row* rows_of(Staging& staging) {
    static_assert(sizeof(Staging) >= (fragment_rows + 1) * sizeof(Row));
    return reinterpret_cast<Row*>(&staging);
  }

  /// Copies the top left of an addend: 16 rows, or one if all its rows are the same. Four lanes
  /// take each of eight rows. What lies outside C is left as it is, because its sums are never
  /// stored.
  __device__ static void copy(Row* rows, const Matrix<const C>& addend) {
    constexpr int lanes = 4;
    const int lane = threadIdx.x % warp_size;
    const int height = min(addend.rows, addend.stride == 0 ? 1 : fragment_rows);
    const int first = lane % lanes * vector_size<C>;
#pragma unroll 1
    for (int row = lane / lanes; row < height; row += warp_size / lanes) {
      if (whole_tile(addend, 1, block_n)) {
#pragma unroll
        for (int v = 0; v < row_vectors; v += lanes) {
          const int col = first + v * vector_size<C>;
          if (v + lanes <= row_vectors || col < block_n)
            ptx::cp_async(&rows[row][col], &addend(row, col));
        }
      } else {
#pragma unroll 1
        for (int col = first; col < min(addend.cols, block_n); col += lanes * vector_size<C>) {
          store_vector(&rows[row][col], load_vector(addend, row, col));
        }
      }
    }
  }
};

/// Launches the kernel for this many consumers and the plan's `block_n`, if it is compiled.
template <bool gated, int consumers, typename C>
Status launch_fused_consumers(const Params<e4m3>& params, const FusedScaledGemm<C>& args,
                              const Context& context) {
  return with_block_n<min_block_n(consumers), block_n_step, max_block_n(consumers)>(
      params.plan.block_n, [&](auto width) {
        constexpr int block_n = decltype(width)::value;
        if constexpr (!can_fuse<gated>({.block_n = block_n, .consumers = consumers})) {
          return Status::refused("no fused kernel was compiled for the plan's tile");
        } else if constexpr (gated) {
          using Shared = SharedStorage<e4m3, consumers, block_n, C, GateEpilogue>;
          return launch_tiles<Shared>(params, context, GateEpilogue(args.epilogue.gate));
        } else {
          using Shared = SharedStorage<e4m3, consumers, block_n, C, StagedAdd<C, block_n>>;
          return launch_tiles<Shared>(params, context, {args.epilogue, args.c});
        }
      });
}

template <typename Epilogue, typename C>
Status launch_fused(const Plan& plan, const FusedScaledGemm<C>& args, const Context& context) {
  TensorMaps maps;
  const Params<e4m3> params = make_params<Epilogue>(plan, product_of(args), maps);
  if (!maps.status().ok()) return maps.status();
  return plan.consumers == 3 ? launch_fused_consumers<Epilogue::gated, 3>(params, args, context)
                             : launch_fused_consumers<Epilogue::gated, 2>(params, args, context);
}

}  // namespace

template <typename C>
Status run_fused(const Plan& plan, const FusedScaledGemm<C>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  if (const Status status = check(plan); !status.ok()) return status;
  if (plan.unpromoted || args.a.cols == 0) {
    return Status::refused("the fused kernels need a promoted plan and a K above 0");
  }
  FusedScaledGemm<C> packed = args;
  Context rest = with_workspace_apart(context, args.epilogue);
  if (needs_repack(product_of(args)) && can_run(product_of(args), rest)) {
    if (const Status status = repack(packed.a, packed.b, rest); !status.ok()) return status;
  }
  return args.epilogue.gated() ? launch_fused<GateEpilogue>(plan, packed, rest)
                               : launch_fused<AddEpilogue<C>>(plan, packed, rest);
}

template Status run_fused(const Plan&, const FusedScaledGemm<fp16>&, const Context&);
template Status run_fused(const Plan&, const FusedScaledGemm<bf16>&, const Context&);

}  // namespace ladder::fp8_wgmma
