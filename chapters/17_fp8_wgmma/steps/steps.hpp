/// @file
/// The steps that lead up to chapter 17's kernel. Each is one idea on from the one before.
#pragma once

#include "common/core/fp8.hpp"

namespace ladder::fp8_wgmma::steps {

Status promotion(const ScaledGemm<e4m3>& args, const Context& context);
Status early_scales(const ScaledGemm<e4m3>& args, const Context& context);
Status three_consumers(const ScaledGemm<e4m3>& args, const Context& context);

}  // namespace ladder::fp8_wgmma::steps
