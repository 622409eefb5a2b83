/// @file
/// The steps that lead up to chapter 20's kernel. Each is one idea on from the one before.
#pragma once

#include "common/core/norm.hpp"

namespace ladder::fused_rmsnorm::steps {

Status fused(const AddNorm<bf16>& args, const Context& context);
Status loads_first(const AddNorm<bf16>& args, const Context& context);

}  // namespace ladder::fused_rmsnorm::steps
