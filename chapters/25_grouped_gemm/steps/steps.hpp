/// @file
/// The steps that lead up to chapter 25's Hopper kernel. Each is one idea on from the one before.
/// They refuse a gate, and rows that TMA cannot address.
#pragma once

#include "common/core/grouped.hpp"

namespace ladder::grouped_gemm::steps {

Status launch_each(const GroupedGemm<bf16>& args, const Context& context);
Status persistent(const GroupedGemm<bf16>& args, const Context& context);
Status swap_ab(const GroupedGemm<bf16>& args, const Context& context);
Status any_width(const GroupedGemm<bf16>& args, const Context& context);

}  // namespace ladder::grouped_gemm::steps
