/// @file
/// The block-scaled FP8 product as Jobs, and the parts that they are made of.
#pragma once

#include "common/core/fp8.hpp"
#include "common/harness/job.hpp"

namespace ladder {

/// The product in Hopper's form, where A and B are K-major e4m3.
/// The inputs are A, B, A's scales as K/128 × M, and B's as N/128 × K/128.
const Job& k_major_fp8_job();

/// The product in the form of GPU MODE's contest, where all four inputs are column-major. Three
/// more follow for cuBLASLt: A, B and B's scales in Hopper's form. `precise` picks the tolerance.
const Job& column_major_fp8_job(ElementType type, bool precise);

/// Whether cuBLASLt's block-scaled product takes this call, in Hopper's form, on this GPU.
bool cublaslt_takes_fp8(const Call& call);

/// Job::reference for the product.
void fp8_reference(Place place, const Call& call, bool column_major);

/// Stores the transpose of `source` in `target`, rounded to its type.
void transpose(Place place, const View& source, const View& target);

/// Job::sweep for the product.
std::vector<Case> fp8_cases(const Tiling& tiling, std::uint64_t seed, bool column_major,
                            bool rounds_inputs);

}  // namespace ladder
