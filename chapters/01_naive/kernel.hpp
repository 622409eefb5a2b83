#pragma once

#include "common/core/gemm.hpp"

namespace ladder::naive {

/// Computes C = A·B in fp32.
Status gemm(const Gemm& args, const Context& context);

/// Returns the kernel's tile sizes, around which the sweep chooses its shapes.
Tiling tiling();

}  // namespace ladder::naive
