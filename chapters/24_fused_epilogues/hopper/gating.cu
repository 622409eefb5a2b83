/// @file
/// Chapter 23's kernel with a gate.
///
/// The weights' part of a stage holds gate weights in its first half, and their up weights in its
/// second. Each half is loaded as the operand of a plain product with a tile of half the size, by a
/// producer of its own. The consumers multiply the whole stage as before, so a gate's value and its
/// up value end in the same thread.

#include "tiles.cuh"

namespace ladder::tile_scheduling {
namespace {

template <typename T>
struct Gating : GateEpilogue {
  /// Loads the up weights. A whole warp calls this, beside the producer of the gate weights.
  __device__ void produce(Shared& shared, const Params<T>& params) const {
    const int side = params.plan.swap_ab ? 0 : 1;
    if (ptx::elect_sync()) ptx::prefetch_tensormap(up.maps[side]);
    Producer<T> producer(shared, up, side);
    ptx::barrier_cluster_wait();
    if (ptx::elect_sync()) producer.run();
  }

  /// Gates and rounds subtile `index` of C. The gates are the first half of the accumulator. The
  /// second half is a tall tile's second slab, or else the right half of the only one.
  template <int slabs, int count>
  __device__ Subtile gate_subtile(const float (&acc)[slabs][count][4], int index) const {
    constexpr int half = slabs * count / 2;
    constexpr int fragments = subtile_cols / fragment_cols;
    const int first = subtile_start(index, half * fragment_cols) / fragment_cols;
    float out[fragments][4];
#pragma unroll
    for (int j = 0; j < fragments; ++j) {
      const auto& gates = acc[0][first + j];
      const auto& ups = acc[slabs - 1][count - half + first + j];
#pragma unroll
      for (int e = 0; e < 4; ++e) out[j][e] = (*this)(gates[e], ups[e]);
    }
    return round_subtile<T>(out, 0);
  }

  Params<T> up;  // The kernel's own parameters describe the gate weights, and these the up weights.
};

}  // namespace

template <typename T>
Status run_gating(const Plan& plan, const FusedGemm<T>& args, const Context& context) {
  if (!can_gate(plan)) return Status::refused("the plan cannot apply a gate");
  const tune::Machine gpu = machine();
  if (const Status status = check_plan(plan, args, gpu); !status.ok()) return status;

  // The tiles are scheduled as the whole product's, but each half is described as if it were alone.
  const int n = args.c.cols;
  Schedule schedule(plan, args.c.rows, 2 * n, gpu);
  (plan.swap_ab ? schedule.mma_a_rows : schedule.mma_b_rows) = n;
  Plan halved = plan;
  (plan.swap_ab ? halved.block_m : halved.block_n) /= 2;
  const int side = plan.swap_ab ? 0 : 1;
  const int half_bytes = (plan.swap_ab ? halved.block_m : halved.block_n) * swizzle_row_bytes;

  TensorMaps maps;
  Params<T> gates = params_for(halved, schedule, args, context, maps);
  gates.geometry = Geometry(plan, schedule.clusters < gates.scheduler.count());
  gates.solo_k_tiles = solo_k_tiles_for(plan, gates.geometry, gates.k_tiles);
  gates.operands[1].offset = plan.block_m * swizzle_row_bytes;

  Gating<T> epilogue{GateEpilogue(args.epilogue.gate), gates};
  AnyGemm<T> up_args = args;
  up_args.b = args.b_is_kn ? args.b.from(0, n) : args.b.from(n, 0);
  describe_operand(epilogue.up, side, schedule, up_args, maps);
  epilogue.up.operands[side].offset = gates.operands[side].offset + half_bytes;
  if (!maps.status().ok()) return maps.status();
  return launch_fused(plan, grid_for(plan, schedule, gates.geometry, context), context, gates,
                      epilogue);
}

template Status run_gating(const Plan&, const FusedGemm<fp16>&, const Context&);
template Status run_gating(const Plan&, const FusedGemm<bf16>&, const Context&);

}  // namespace ladder::tile_scheduling
