/// @file
/// The steps that lead up to chapter 11's kernel. Each is one idea on from the one before.
#pragma once

#include "common/core/copy.hpp"
#include "common/core/gemm.hpp"

namespace ladder::tma_wgmma::steps {

/// Step 0 is no product, so `--copy` runs it, beside a plain copy.
Status copy(const Copy& args, const Context& context);

Status tma_loads(const GemmNT<fp16>& args, const Context& context);
Status wgmma(const GemmNT<fp16>& args, const Context& context);

}  // namespace ladder::tma_wgmma::steps
