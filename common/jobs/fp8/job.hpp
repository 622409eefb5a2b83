/// @file
/// The block-scaled FP8 product and the quantisers as Jobs, and the parts that they are made of.
#pragma once

#include "common/harness/job.hpp"

namespace ladder {

/// Hopper's form. The inputs are A, B, A's scales as K/128 × M, and B's as N/128 × K/128.
const Job& k_major_fp8_job();

/// The contest's form: all four inputs are column-major. Then come A, B and
/// B's scales in Hopper's form, for cuBLASLt. `precise` picks the tolerance.
const Job& column_major_fp8_job(ElementType type, bool precise);

/// From bf16 to values and scales. The scales come out as the FP8 product's inputs want them.
const Job& quantize_job(int block_rows);

/// Whether cuBLASLt's block-scaled product takes this call, in Hopper's form, on this GPU.
bool cublaslt_takes_fp8(const Call& call);

/// Job::reference for each.
void fp8_reference(Place place, const Call& call, bool column_major);
void quantize_reference(Place place, const Call& call, int block_rows);

/// Stores the transpose of `source` in `target`, rounded to its type.
void transpose(Place place, const View& source, const View& target);

/// Job::sweep for the product.
std::vector<Case> fp8_cases(const Tiling& tiling, std::uint64_t seed, bool column_major,
                            bool rounds_inputs);

}  // namespace ladder
