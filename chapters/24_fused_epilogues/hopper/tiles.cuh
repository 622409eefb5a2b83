/// @file
/// Chapter 23's kernel as a template, for an epilogue of this chapter's.
#pragma once

#define LADDER_TEMPLATES_ONLY
#include "chapters/23_tile_scheduling/kernel.cu"
#include "common/tile/epilogue.cuh"
#include "kernel.hpp"

namespace ladder::tile_scheduling {
namespace {

/// Launches the kernel that was compiled for the plan's tile and this epilogue.
template <typename T, typename Epilogue>
Status launch_fused(const Plan& plan, const Grid& grid, const Context& context,
                    const Params<T>& params, const Epilogue& epilogue) {
  return with_tile(plan, [&](auto slabs, auto block_n) {
    if constexpr (has_fused(std::is_same_v<T, fp16>, slabs, block_n, Epilogue::gated)) {
      return launch<gemm_kernel<T, slabs, block_n, Epilogue>>(grid, context, params, epilogue);
    } else {
      return Status::refused("no fused kernel was compiled for the plan's tile");
    }
  });
}

}  // namespace
}  // namespace ladder::tile_scheduling
