#pragma once

#include "common/core/gemm.hpp"

namespace ladder::warp_specialization {

/// Computes C = A·Bᵀ in fp16, with fp32 accumulation.
Status gemm(const GemmNT<fp16>& args, const Context& context);

/// Returns the kernel's tile sizes, around which the sweep chooses its shapes.
Tiling tiling();

}  // namespace ladder::warp_specialization
