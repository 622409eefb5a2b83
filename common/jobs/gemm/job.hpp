/// @file
/// The matrix product as a Job, and the parts that it is made of.
#pragma once

#include "common/harness/job.hpp"

namespace ladder {

/// How B is stored.
enum class BLayout : std::uint8_t { n_by_k, k_by_n };

/// The fp32 chapters compute A·B, and the others A·Bᵀ.
constexpr BLayout usual_b_layout(ElementType type) {
  return type == ElementType::fp32 ? BLayout::k_by_n : BLayout::n_by_k;
}

/// The product in fp32, fp16 or bf16. A call's inputs are A and B, and its output C. In fp16 and
/// bf16 it is lent a workspace, and B may have either layout.
const Job& gemm_job(ElementType type, BLayout layout);

inline const Job& gemm_job(ElementType type) { return gemm_job(type, usual_b_layout(type)); }

/// Job::reference for a GEMM.
void gemm_reference(Place place, const Call& call, BLayout layout);

/// Job::emulated_flops for any product of the shape M×N×K.
double gemm_emulated_flops(const Shape& shape, const Tiling& tiling);

/// Job::suites for a GEMM.
std::map<std::string, std::vector<Shape>> gemm_suites(ElementType type);

/// Job::layer_of for a GEMM.
std::string_view llama_layer_of(const Shape& shape);

/// Job::sweep for a GEMM.
std::vector<Case> gemm_cases(ElementType type, const Tiling& tiling, std::uint64_t seed);

}  // namespace ladder
