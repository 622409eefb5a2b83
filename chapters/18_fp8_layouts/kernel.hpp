#pragma once

#include <cstddef>

#include "common/core/fp8.hpp"

namespace ladder::fp8_layouts {

/// Returns a size of workspace that is enough for both `precise` and `fast`.
std::size_t workspace_bytes(int m, int n, int k);

/// Widens A and B to fp16, which holds every FP8 value exactly, and multiplies them with full fp32
/// accumulation. `T` is e4m3 or e4m3fnuz. It takes any size and alignment.
template <typename T>
Status precise(const ColumnMajorGemm<T>& args, const Context& context);

/// Transposes A and B to e4m3, and multiplies them as chapter 17 does.
template <typename T>
Status fast(const ColumnMajorGemm<T>& args, const Context& context);

Tiling tiling();

}  // namespace ladder::fp8_layouts
