/// @file
/// Chapter 14: few rows, where a GEMM is a race to stream the weights.
///
/// The producer, consumers and pipeline are chapter 12's. What changes is the goal: every SM should
/// pull weights from memory from the first microsecond to the last, and no weight should be read
/// twice. So a cluster takes all of M and a narrow strip of N, sized at launch (see plan.hpp).

#include <bit>

#include "common/core/dispatch.hpp"
#include "common/core/launch.cuh"
#include "common/ptx/global.cuh"
#include "common/ptx/griddepcontrol.cuh"
#include "common/ptx/tma.cuh"
#include "common/tile/no_epilogue.hpp"
#include "common/tile/pipeline.cuh"
#include "common/tile/split_k.cuh"
#include "common/tile/store_rows.cuh"
#include "common/tile/tensor_map.hpp"
#include "common/tile/wgmma_tile.cuh"
#include "common/tune/ask_machine.cuh"
#include "kernel.hpp"

namespace ladder::decode {
namespace {

static_assert(rows_per_consumer == ptx::wgmma_m);

/// Weights that are read only once are loaded with an evict-first hint up to this M, which is as
/// far as the hint measured faster.
constexpr int evict_first_max_m = 192;

/// With multicast two blocks share the stages, so the pipeline's waits have the cluster's scope. A
/// stage can be short here, and emptying L1 at each one measured 1% slower than this form.
constexpr auto scope = ptx::Scope::cluster_shared;

/// The barriers, at the start of shared memory. After them comes `storage()`, whose layout the
/// Geometry gives: it holds the stages during the mainloop, and the split-K partials afterwards.
struct alignas(SwizzledTile<fp16, swizzle_chunks>) Shared {
  ptx::Barrier partials_arrived;  // Counts the bytes of the partials that the other splits send.
  Pipeline<max_stages> pipeline;  // As the first member, nvcc would not unroll its `init`.

  __device__ unsigned char* storage() { return reinterpret_cast<unsigned char*>(this + 1); }
};

template <typename T>
struct Params {
  CUtensorMap a;
  CUtensorMap b;
  Matrix<const T> weights;  // B again, as plain addresses for the prefetch.
  Matrix<T> c;
  Plan plan;
  Geometry geometry;
  bool evict_first;  // Whether to load the weights with the evict-first hint.
  int steps;         // The mainloop steps that cover all of K, one stage each.
  int strips;        // The strips that cover N.
  // The number of splits and the cluster's size are also given as logarithms, so that a block can
  // divide by shifting. A real division would hold up its first load by some 100 ns.
  int log2_splits;
  int log2_cluster;
};

/// This block's part of the problem.
struct Work {
  int split;           // Which part of K it takes.
  int multicast_rank;  // Which half of M it takes, and of the strip it loads. 0 without multicast.
  Position corner;     // Its tile's top left corner in C.
  int weight_rows;     // How many rows of the strip it loads.
  int first_k;         // Where its part of K starts.
  int steps;           // The mainloop steps in its part of K.
};

/// Works out this block's part of the problem from its index.
template <int block_n, typename Epilogue, typename T>
__device__ Work find_work(const Params<T>& params) {
  const Plan& plan = params.plan;
  const int split = blockIdx.x & (plan.splits - 1);
  const int multicast_rank = plan.multicast ? blockIdx.x % 2 : 0;
  const int cluster_index = blockIdx.x >> params.log2_cluster;
  const int group = params.geometry.groups > 1 ? cluster_index / params.strips : 0;
  // A TMA box that crosses an edge loads slowly, so the last tile of a row or column of tiles is
  // moved back inside C, where it overlaps the one before it.
  const auto corner = [](unsigned index, unsigned size, int limit) {
    return static_cast<int>(min(index * size, limit - min<unsigned>(size, limit)));
  };
  const int first_step = params.steps * split >> params.log2_splits;
  return {split,
          multicast_rank,
          {corner(plan.multicast ? 2 * group + multicast_rank : group, params.geometry.block_m,
                  params.c.rows),
           corner(cluster_index - group * params.strips, block_n / cols_per_output<Epilogue>,
                  params.c.cols)},
          plan.multicast ? block_n / 2 : block_n,
          first_step * params.geometry.stage_k_tiles * block_k,
          (params.steps * (split + 1) >> params.log2_splits) - first_step};
}

/// Returns the top left corner in C of a consumer warp's 16 rows.
__device__ inline Position warp_corner(const Work& work, int warp) {
  return {work.corner.row + warp * fragment_rows, work.corner.col};
}

/// Prefetches this block's first weights into L2. TMA cannot start until the pipeline is set up and
/// the tensor maps are fetched, which takes half a microsecond. A prefetch needs neither, so the
/// consumers' `threads` threads use it to put memory to work at once.
template <int block_n, typename Epilogue, typename T>
__device__ void prefetch_weights(const Params<T>& params, const Epilogue& fused, const Work& work,
                                 int threads) {
  if constexpr (Epilogue::adds) {  // A fused bias or residual is needed even before the weights.
    fused.prefetch(warp_corner(work, threadIdx.x / warp_size), block_n);
  }
  // This many cache lines are prefetched from each row. More got in the way of the TMA loads.
  constexpr int lines = block_n <= 48 ? 8 : block_n <= 96 ? 4 : 2;
  const auto weights = params.weights.from(work.corner.col, work.first_k)
                           .from(Epilogue::gated ? 0 : work.multicast_rank * work.weight_rows, 0);
  const int col = threadIdx.x % lines * block_k;
#pragma unroll 1
  for (int row = threadIdx.x / lines; row < work.weight_rows; row += threads / lines) {
    int own = row;
    if constexpr (Epilogue::gated) {
      const int in_strip = work.multicast_rank * work.weight_rows + row;
      own = in_strip < block_n / 2 ? in_strip : in_strip - block_n / 2 + params.c.cols;
    }
    if (weights.contains(own, col)) ptx::prefetch_global_l2(&weights(own, col));
  }
}

/// The producer, a single thread, fills each stage with one or two K tiles of the weights and of A.
/// `policy` is the cache policy for the weights: evict-first, or no argument for none.
template <typename Epilogue, typename T, typename... Policy>
__device__ void produce(Shared& shared, const Params<T>& params, const Work& work,
                        Policy... policy) {
  const Geometry geometry = params.geometry;
  const int bytes =
      geometry.stage_k_tiles * (geometry.block_m + params.plan.block_n) * swizzle_row_bytes;
  const int multicast_row = work.multicast_rank * work.weight_rows;
  // A gated strip's second half is up weights, which start where the gate weights end.
  const int own_row = Epilogue::gated ? work.multicast_rank * params.c.cols : multicast_row;
  const auto load_weights = [&](unsigned char* k_tile, int k, ptx::Barrier& full) {
    unsigned char* b = k_tile + geometry.a_bytes + multicast_row * swizzle_row_bytes;
    const Position at{work.corner.col + own_row, k};
    params.plan.multicast ? ptx::cp_async_bulk_tensor_multicast(b, params.b, at, full, 2, policy...)
                          : ptx::cp_async_bulk_tensor_load(b, params.b, at, full, policy...);
    if (Epilogue::gated && !params.plan.multicast) {
      ptx::cp_async_bulk_tensor_load(b + params.plan.block_n / 2 * swizzle_row_bytes, params.b,
                                     {at.row + params.c.cols, k}, full, policy...);
    }
  };
  ptx::griddepcontrol_wait_and_launch_dependents();

  PipelineState state;
#pragma unroll 1
  for (int step = 0; step < work.steps; ++step, state.advance(geometry.stages)) {
    unsigned char* first = shared.storage() + state.stage * geometry.stage_bytes;
    unsigned char* second = first + geometry.k_tile_bytes;
    const int k = work.first_k + step * geometry.stage_k_tiles * block_k;
    ptx::Barrier& full = shared.pipeline.producer_acquire(state, bytes, scope);
    load_weights(first, k, full);
    if (geometry.stage_k_tiles == 2) load_weights(second, k + block_k, full);
    ptx::cp_async_bulk_tensor_load(first, params.a, {work.corner.row, k}, full);
    if (geometry.stage_k_tiles == 2) {
      ptx::cp_async_bulk_tensor_load(second, params.a, {work.corner.row, k + block_k}, full);
    }
  }
  // This block must not exit while a release from the other is on its way. The consumers release
  // every stage but the last.
#pragma unroll 1
  for (int i = 1; params.plan.multicast && i < geometry.stages; ++i) {
    shared.pipeline.producer_wait(state, scope);
    state.advance(geometry.stages);
  }
}

/// Starts the first split's accumulator from a fused bias or residual, whose loads then overlap the
/// wait for the first stage. Returns whether to run the mainloop: if one that starts so might have
/// no steps, ptxas serializes its wgmmas.
template <int block_n, typename Epilogue>
__device__ bool start(ptx::WgmmaAccumulator<block_n>& acc, const Epilogue& fused, const Work& work,
                      int warp) {
  if constexpr (Epilogue::adds) {
    if (work.split == 0) fused.add_to(acc, warp_corner(work, warp));
  }
  return !Epilogue::adds || work.steps > 0;
}

/// A consumer, one warpgroup, runs the mainloop for 64 rows of A. If the block has fewer, wgmma
/// reads whatever follows them in shared memory, and those rows of `acc` are never stored.
template <int block_n, typename T>
__device__ void consume(ptx::WgmmaAccumulator<block_n>& acc, Shared& shared,
                        const Params<T>& params, const Work& work, int warpgroup) {
  const Geometry& geometry = params.geometry;
  const int own_bytes = warpgroup * rows_per_consumer * swizzle_row_bytes;
  const auto multiply = [&](const unsigned char* k_tile) {
    multiply_tile<block_n>(acc, reinterpret_cast<const T*>(k_tile + own_bytes),
                           reinterpret_cast<const T*>(k_tile + geometry.a_bytes));
  };
  PipelineState state;
  PipelineState previous;
#pragma unroll 1
  for (int step = 0; step < work.steps; ++step, state.advance(geometry.stages)) {
    const unsigned char* stage = shared.storage() + state.stage * geometry.stage_bytes;
    shared.pipeline.consumer_wait(state, scope);
    multiply(stage);
    ptx::wgmma_wait_group<1>();
    if (step > 0 && params.plan.multicast) shared.pipeline.consumer_release_cluster(previous, 2);
    if (step > 0 && !params.plan.multicast) shared.pipeline.consumer_release(previous);
    previous = state;
    if (geometry.stage_k_tiles == 2) multiply(stage + geometry.k_tile_bytes);
  }
  ptx::wgmma_wait_group<0>(acc);
}

/// Adds up the split-K partials of one warp's 16 rows, and stores the rows to C if this block owns
/// them. The memory that received the partials is then reused as the scratch for `store_rows`.
template <int block_n, typename T, typename Epilogue>
__device__ void epilogue(ptx::WgmmaAccumulator<block_n>& acc, Shared& shared,
                         const Params<T>& params, const Epilogue& fused, const Work& work,
                         int warp) {
  const int splits = params.plan.splits;
  auto* partials = reinterpret_cast<Partials<block_n>*>(shared.storage()) +
                   (warp >> params.log2_splits) * (splits > 1 ? splits - 1 : 1);
  if (!reduce_split_k<block_n>(acc, partials, shared.partials_arrived, splits, work.split, warp)) {
    return;
  }

  Matrix<T> c = params.c.from(work.corner.row, work.corner.col);
  const int block_m = params.geometry.block_m;
  // Two tiles that overlap in M may add the shared rows' partials in different orders, and so round
  // differently. Only the last tile stores those rows.
  if (c.rows > block_m) c.rows = min(block_m, c.rows - block_m);
  c = c.from(warp * fragment_rows, 0);
  if constexpr (Epilogue::gated) {
    ptx::WgmmaAccumulator<block_n / 2> gated;
    fused.apply(gated, acc);
    if constexpr (block_n / 2 % square_side == 0) {
      store_rows<block_n / 2>(c, gated, partials);
    } else {
      store_fragments(c, gated);
    }
  } else {
    store_rows<block_n>(c, acc, partials);
  }
}

// [set-up]
/// A block's threads are the consumer warpgroups, followed by one warp for the producer.
template <typename T, int block_n, typename Epilogue>
__global__ void __launch_bounds__(max_consumers(block_n) * ptx::warpgroup_size + warp_size, 1)
    gemm_kernel(const __grid_constant__ Params<T> params, const __grid_constant__ Epilogue fused) {
  auto& shared = ptx::keep_address(shared_memory<Shared>());
  const Work work = find_work<block_n, Epilogue>(params);
  const Plan& plan = params.plan;
  const int warp = ptx::warp_index();
  const int consumer_warps = params.geometry.consumers * ptx::warpgroup_warps;
  const int warps_with_rows = ceil_div(params.geometry.block_m, fragment_rows);

  if (warp < consumer_warps) {
    prefetch_weights<block_n>(params, fused, work, consumer_warps * warp_size);
  } else if (ptx::elect_sync()) {
    ptx::prefetch_tensormap(params.b);
    ptx::prefetch_tensormap(params.a);
    // This block owns the rows of every `splits`th warp, and expects the other splits' partials.
    const int owned_warps = (warps_with_rows - work.split + plan.splits - 1) >> params.log2_splits;
    ptx::mbarrier_init(shared.partials_arrived, 1);
    ptx::mbarrier_arrive_expect_tx(shared.partials_arrived,
                                   owned_warps * (plan.splits - 1) * sizeof(Partials<block_n>));
  }
  shared.pipeline.init(plan.multicast ? 2 * consumer_warps : consumer_warps);
  plan.multicast ? ptx::barrier_cluster_relaxed() : __syncthreads();
  // [set-up]

  // [roles]
  // After the next cluster barrier no block needs its stages, so partials may overwrite them. Only
  // the consumers decide that, so the producer arrives at once, and never holds up the epilogue.
  if (warp < consumer_warps) {
    ptx::griddepcontrol_wait_and_launch_dependents();
    ptx::WgmmaAccumulator<block_n> acc = {};
    if (start<block_n>(acc, fused, work, warp)) {
      consume<block_n>(acc, shared, params, work, warp / ptx::warpgroup_warps);
    }
    ptx::barrier_cluster_relaxed();
    if (warp < warps_with_rows) epilogue<block_n>(acc, shared, params, fused, work, warp);
  } else {
    ptx::barrier_cluster_arrive_relaxed();
    if (ptx::elect_sync()) {
      params.evict_first ? produce<Epilogue>(shared, params, work, ptx::createpolicy_evict_first())
                         : produce<Epilogue>(shared, params, work);
    }
    __syncwarp();
    ptx::barrier_cluster_wait();
  }
  // [roles]
}

/// Launches the kernel for this `block_n`. Its epilogue is NoEpilogue, or one of chapter 24's.
template <int block_n, typename T, typename Epilogue>
Status launch_strips(const Plan& plan, const GemmNT<T>& args, const Context& context,
                     const Epilogue& fused) {
  const Geometry geometry(plan, args.c.rows);
  const auto log2 = [](int power) { return std::countr_zero(static_cast<unsigned>(power)); };
  const int strips = ceil_div(args.b.rows, block_n);
  TensorMaps maps;
  // A's map asks L2 for 128 bytes at a miss, not the usual 256. Every block reads A, and fetching
  // ahead for it measured slower.
  const Params<T> params{
      maps.describe(args.a, geometry.block_m, L2Promotion::bytes_128),
      maps.describe(args.b, plan.multicast || Epilogue::gated ? block_n / 2 : block_n),
      args.b,
      args.c,
      plan,
      geometry,
      geometry.groups == 1 && args.c.rows <= evict_first_max_m,
      ceil_div(args.a.cols, geometry.stage_k_tiles * block_k),
      strips,
      log2(plan.splits),
      log2(plan.cluster())};
  if (!maps.status().ok()) return maps.status();
  const Grid grid{std::int64_t{strips} * geometry.groups * plan.cluster(),
                  geometry.consumers * ptx::warpgroup_size + warp_size,
                  sizeof(Shared) + geometry.storage_bytes, plan.cluster(), context.pdl};
  return launch<gemm_kernel<T, block_n, Epilogue>>(grid, context, params, fused);
}

/// Checks the plan, and calls `launch_width` with its `block_n` as a constant.
template <typename Launch>
Status with_plan(const Plan& plan, const Launch& launch_width) {
  if (!std::has_single_bit(static_cast<unsigned>(plan.splits)) ||
      plan.splits > (plan.multicast ? 1 : max_splits)) {
    return Status::refused("a plan has 1, 2, 4 or 8 splits, and only 1 if it has halves");
  }
  if (plan.groups < 1 || plan.groups > max_groups) {
    return Status::refused("a plan has 1 to 64 groups");
  }
  return with_block_n<block_n_step, block_n_step, max_block_n>(plan.block_n, launch_width);
}

}  // namespace

#ifndef LADDER_TEMPLATES_ONLY  // Chapter 24 compiles the templates above with its epilogues.

template <typename T>
Status run(const Plan& plan, const GemmNT<T>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  return with_plan(plan, [&](auto block_n) {
    return launch_strips<block_n>(plan, args, context, NoEpilogue{});
  });
}

tune::Machine machine() {
  return tune::ask_machine<gemm_kernel<fp16, block_n_step, NoEpilogue>>(ptx::warpgroup_size);
}

template Status run(const Plan&, const GemmNT<fp16>&, const Context&);
template Status run(const Plan&, const GemmNT<bf16>&, const Context&);

#endif

}  // namespace ladder::decode
