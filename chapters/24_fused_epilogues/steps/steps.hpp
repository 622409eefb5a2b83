/// @file
/// The steps that lead up to chapter 24's kernel. Each is one idea on from the one before.
#pragma once

#include "common/core/epilogue.hpp"

namespace ladder::fused_epilogues::steps {

Status two_kernels(const FusedGemm<bf16>& args, const Context& context);
Status gate_in_registers(const FusedGemm<bf16>& args, const Context& context);

}  // namespace ladder::fused_epilogues::steps
