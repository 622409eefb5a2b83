/// @file
/// The GEMM baselines, each with fp32 accumulators, TF32 off, and the workspace that Hopper wants.
#pragma once

#include <string>
#include <vector>

#include "common/harness/job.hpp"

namespace ladder {

/// `cublasGemmEx` with its default algorithm.
Status cublas_gemm(const Call& call, const Context& context);

/// The first 16 algorithms that cuBLASLt's heuristic offers for calls of this shape and layout, or
/// none if it does not support them. An FP8 call's inputs are A, B, A's scales as K/128 × M, and
/// B's scales as N/128 × K/128 with aligned rows.
std::vector<Kernel> cublaslt_algorithms(const Call& call);

std::string cublas_version();

}  // namespace ladder
