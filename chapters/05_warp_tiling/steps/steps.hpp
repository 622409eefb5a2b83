/// @file
/// The steps that lead up to chapter 05's kernel. Each is one idea on from the one before.
#pragma once

#include "common/core/gemm.hpp"

namespace ladder::warp_tiling::steps {

Status vector_loads(const Gemm& args, const Context& context);
Status transposed_tile(const Gemm& args, const Context& context);
Status warp_tiles(const Gemm& args, const Context& context);

}  // namespace ladder::warp_tiling::steps
