/// @file
/// The steps that lead up to chapter 06's kernel. Each is one idea on from the one before.
#pragma once

#include "common/core/gemm.hpp"

namespace ladder::double_buffering::steps {

Status double_buffer(const Gemm& args, const Context& context);

}  // namespace ladder::double_buffering::steps
