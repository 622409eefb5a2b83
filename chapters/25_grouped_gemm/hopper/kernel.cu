/// @file
/// Chapter 25's kernel for Hopper: many experts, one launch.
///
/// The groups' sizes are known only on the GPU, so that is where each tile's shape is chosen. One
/// warp reads the groups' ends and hands out tiles, and the consumers run the mainloop that fits
/// each. So the same kernel streams the weights of an expert with one token, and keeps the tensor
/// cores busy for an expert with thousands.

#include "common/core/launch.cuh"
#include "common/ptx/griddepcontrol.cuh"
#include "common/tile/tensor_map.hpp"
#include "consumer.cuh"
#include "consumer_fp8.cuh"
#include "producer.cuh"

namespace ladder::grouped_gemm::wgmma {
namespace {

constexpr int producer_registers = 40;
constexpr int consumer_registers = 232;
static_assert(ptx::registers_suffice(producer_registers, max_consumers, consumer_registers));

/// A consumer multiplies and stores each tile in the queue. It has time to spare while the first
/// one loads, in which it helps to clear the rows that no group has.
///
/// The many mainloops are more code than nvcc inlines unasked. A real call would put the
/// accumulator in local memory, and make ptxas wait after every wgmma.
template <typename Args>
__device__ __forceinline__ void consume(Shared<Args>& shared, const Params<Args>& params,
                                        int warp) {
  const int warps = params.consumers * ptx::warpgroup_warps;
  clear_rows_past_groups(params.args.ends, params.args.c, blockIdx.x * warps + warp,
                         gridDim.x * warps);
  using Consumer = std::conditional_t<is_scaled<Args>, ScaledConsumer, SwappedConsumer<Args>>;
  Consumer consumer(shared, params, warp / ptx::warpgroup_warps);
  PipelineState in_queue;
  for (Tile tile; shared.queue.pop(in_queue, tile);) {
    consumer.multiply(tile);
    consumer.store(tile);
    consumer.release_after_epilogue();
  }
}

/// A block's first warpgroup holds the scheduler and the producers, and its consumers follow.
template <typename Args>
__global__ void __launch_bounds__((max_consumers + 1) * ptx::warpgroup_size, 1)
    grouped_kernel(const __grid_constant__ Params<Args> params) {
  auto& shared = ptx::keep_address(shared_memory<Shared<Args>>());
  const int warp = ptx::warp_index();
  const int consumer_warps = params.consumers * ptx::warpgroup_warps;
  shared.pipeline.init(consumer_warps, is_scaled<Args> ? 1 + warp_size : 1);
  shared.queue.init(consumer_warps + (is_scaled<Args> ? 2 : 1));
  if (warp == 2 && ptx::elect_sync()) ptx::prefetch_tensormap(params.weights);
  if (warp == 3 && ptx::elect_sync()) ptx::prefetch_tensormap(params.tokens[0]);
  __syncthreads();
  ptx::griddepcontrol_wait_and_launch_dependents();

  if (warp < ptx::warpgroup_warps) {
    ptx::setmaxnreg_dec<producer_registers>();
    if (warp == 0) schedule(shared, params);
    if (warp == 1) produce_operands(shared, params);
    if constexpr (is_scaled<Args>) {
      if (warp == 2) produce_scales(shared, params);
    }
  } else {
    ptx::setmaxnreg_inc<consumer_registers>();
    consume(shared, params, warp - ptx::warpgroup_warps);
  }
}

/// Works out the kernel's parameters. `maps` then says whether TMA can address the operands.
template <typename Args>
Params<Args> params_for(const Plan& plan, const Args& args, TensorMaps& maps) {
  const int weights_rows = plan.consumers * consumer_rows;
  // In FP8 the tokens are wgmma's A, which comes in whole slabs.
  const int row_step = is_scaled<Args> ? slab_rows : width_step;
  const int max_rows = round_up(plan.max_width, row_step);
  const int stage_bytes = (weights_rows + max_rows) * swizzle_row_bytes;
  const int room = hopper_max_shared_bytes - sizeof(Shared<Args>);
  Params<Args> params{
      .args = args,
      .gate = GateEpilogue(args.gate),
      .shape = {max_rows, row_step, args.gate == Gate::none ? weights_rows : weights_rows / 2},
      .consumers = plan.consumers,
      .stages = min(room / stage_bytes, plan.stages),
      .stage_bytes = stage_bytes,
      .k_tiles = ceil_div(args.a.cols, swizzle_row_bytes / sizeof(*args.a.data)),
      .weights = maps.describe(args.b, slab_rows, L2Promotion::bytes_256),
      .tokens = {}};
  for (int width = width_step; width <= max_rows; width += width_step) {
    params.tokens[width / width_step - 1] = maps.describe(args.a, width);
  }
  return params;
}

}  // namespace

template <typename Args>
Status launch_plan(const Plan& plan, const Args& args, const Context& context) {
  TensorMaps maps;
  const Params<Args> params = params_for(plan, args, maps);
  if (!maps.status().ok()) return maps.status();
  // There is at most a row of tiles for each row of C.
  const auto most_tiles = std::int64_t{args.c.rows} * ceil_div(args.c.cols, params.shape.cols);
  const Grid grid{min<std::int64_t>(most_tiles, current_device().sm_count),
                  (plan.consumers + 1) * ptx::warpgroup_size,
                  sizeof(Shared<Args>) + params.stages * params.stage_bytes, 1, context.pdl};
  return launch<grouped_kernel<Args>>(grid, context, params);
}

template Status launch_plan(const Plan&, const GroupedGemm<fp16>&, const Context&);
template Status launch_plan(const Plan&, const GroupedGemm<bf16>&, const Context&);
template Status launch_plan(const Plan&, const GroupedScaledGemm&, const Context&);

}  // namespace ladder::grouped_gemm::wgmma
