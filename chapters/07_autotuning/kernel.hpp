#pragma once

#include <vector>

#include "common/core/gemm.hpp"
#include "common/tune/variant.hpp"

namespace ladder::autotuning {

/// Computes C = A·B in fp32 with the first candidate, without tuning.
Status gemm(const Gemm& args, const Context& context);

/// Lists the candidates, for the autotuner to choose from.
std::vector<Variant<Gemm>> variants(const Gemm& args);

/// Returns the kernel's tile sizes, around which the sweep chooses its shapes.
Tiling tiling();

}  // namespace ladder::autotuning
