/// @file
/// The Hopper kernels of chapters 14 and 23, compiled with fused epilogues. Their callers have
/// checked the arguments, and K is not 0.
#pragma once

#include "chapters/14_decode/plan.hpp"
#include "chapters/23_tile_scheduling/plan.hpp"
#include "common/core/epilogue.hpp"

namespace ladder {

/// Returns whether this build has the fused kernels of this width and type. With
/// LADDER_FEW_FUSED_TILES each type has one width in every 64, and those include the largest tiles.
constexpr bool is_compiled([[maybe_unused]] bool is_fp16, [[maybe_unused]] int block_n) {
#ifdef LADDER_FEW_FUSED_TILES
  return block_n % 64 == (is_fp16 ? 48 : 0);
#else
  return true;
#endif
}

namespace decode {

/// Returns whether there are fused kernels for strips of this width.
constexpr bool has_fused(bool is_fp16, int block_n) {
  return block_n == max_block_n || is_compiled(is_fp16, block_n);
}

/// Runs any epilogue. A gated plan's `block_n` counts the gate weights and the up weights together.
template <typename T>
Status run_fused(const Plan& plan, const FusedGemm<T>& args, const Context& context);

}  // namespace decode

namespace tile_scheduling {

/// Returns whether there is a fused kernel for consumers with `slabs` slabs of this width. A gated
/// tile of one slab is cut in half along its columns, and a half must be a width too.
constexpr bool has_fused(bool is_fp16, int slabs, int block_n, bool gated) {
  constexpr int widest_tall_gated = 160;  // A wider one has no registers left for the gate.
  const bool can_halve =
      slabs > 1 ? block_n <= widest_tall_gated : block_n % 16 == 0 && block_n >= 2 * subtile_cols;
  return (!gated || can_halve) && is_compiled(is_fp16, block_n);
}

/// Returns whether a gate's value and its up value can meet in one thread under this plan. They do
/// if they are a slab apart in a tall tile, or half a tile's width apart in any other.
inline bool can_gate(const Plan& plan) {
  return plan.splits == 1 && plan.swap_ab == (plan.block_m == tall_block_m);
}

/// Adds a bias, a residual or both. TMA must be able to address the residual.
template <typename T>
Status run_adding(const Plan& plan, const FusedGemm<T>& args, const Context& context);

/// Applies a gate. The plan's tile counts the gate weights and the up weights together. If B is
/// stored K×N, the up weights too must start on 16 bytes.
template <typename T>
Status run_gating(const Plan& plan, const FusedGemm<T>& args, const Context& context);

}  // namespace tile_scheduling
}  // namespace ladder
