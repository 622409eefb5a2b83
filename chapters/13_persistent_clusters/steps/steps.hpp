/// @file
/// The steps that lead up to chapter 13's kernel. Each is one idea on from the one before.
#pragma once

#include "common/core/gemm.hpp"

namespace ladder::persistent_clusters::steps {

Status persistent(const GemmNT<fp16>& args, const Context& context);
Status tile_order(const GemmNT<fp16>& args, const Context& context);
Status multicast(const GemmNT<fp16>& args, const Context& context);
Status tma_store(const GemmNT<fp16>& args, const Context& context);
Status hidden_epilogue(const GemmNT<fp16>& args, const Context& context);

}  // namespace ladder::persistent_clusters::steps
