/// @file
/// The matrix product as a Job, and the parts that it is made of.
#pragma once

#include "common/harness/job.hpp"

namespace ladder {

/// C = A·B for fp32; C = A·Bᵀ for fp16 and bf16. A call's inputs are A and B, its output C.
const Job& gemm_job(ElementType type);

/// Whether B is stored as N×K.
constexpr bool b_is_transposed(ElementType type) { return type != ElementType::fp32; }

/// Job::reference for a GEMM.
void gemm_reference(Place place, const Call& call);

/// Job::emulated_flops for any product of the shape M×N×K.
double gemm_emulated_flops(const Shape& shape, const Tiling& tiling);

/// Job::sweep for a GEMM.
std::vector<Case> gemm_cases(ElementType type, const Tiling& tiling, std::uint64_t seed);

}  // namespace ladder
