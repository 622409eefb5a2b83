/// @file
/// The quantisers as Jobs.
#pragma once

#include "common/core/fp8.hpp"
#include "common/harness/job.hpp"

namespace ladder {

/// The quantiser from bf16 to e4m3 values and scales, in blocks of `block_rows` × 128, where
/// `block_rows` is 1 or 128. The scales come out as the FP8 product's inputs want them.
const Job& quantize_job(int block_rows);

/// Job::reference for a quantiser.
void quantize_reference(Place place, const Call& call, int block_rows);

}  // namespace ladder
