/// @file
/// The steps that lead up to chapter 23's kernel. Each is one idea on from the one before.
#pragma once

#include "common/core/gemm.hpp"

namespace ladder::tile_scheduling::steps {

Status large_tiles(const GemmNT<fp16>& args, const Context& context);
Status small_tiles(const GemmNT<fp16>& args, const Context& context);
Status multicast(const GemmNT<fp16>& args, const Context& context);
Status ping_pong(const GemmNT<fp16>& args, const Context& context);

/// Splits K only as far as the context's workspace has room for the partials.
Status split_k(const GemmNT<fp16>& args, const Context& context);

/// Streams the last wave only if the context's workspace has room for the partials.
Status stream_k(const GemmNT<fp16>& args, const Context& context);

}  // namespace ladder::tile_scheduling::steps
