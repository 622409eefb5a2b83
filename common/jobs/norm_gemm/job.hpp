/// @file
/// The FP8 norm and then the block-scaled product, as one Job.
#pragma once

#include <memory>

#include "common/harness/job.hpp"

namespace ladder {

/// The FP8 norm and then the block-scaled product, at MxNxK. B and its scales follow the norm's
/// inputs. The outputs are C, the new residual, the values and the scales. The baseline is
/// `unfused`, which may use M×K bf16 values of workspace, and then cuBLASLt. Each of `parts` is
/// timed beside the whole.
std::unique_ptr<Job> make_norm_gemm_job(const Kernel& unfused, std::vector<Kernel> parts);

/// The norm's part of a call of that job.
Call norm_of(const Call& chain);

}  // namespace ladder
