/// @file
/// The steps that lead up to chapter 14's kernel. Each is one idea on from the one before.
#pragma once

#include "common/core/gemm.hpp"

namespace ladder::decode::steps {

Status gemv(const GemmNT<fp16>& args, const Context& context);
Status strips(const GemmNT<fp16>& args, const Context& context);
Status split_k(const GemmNT<fp16>& args, const Context& context);

}  // namespace ladder::decode::steps
