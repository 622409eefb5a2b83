/// @file
/// The residual add and RMSNorm as Jobs, and the parts that they are made of.
#pragma once

#include "common/harness/job.hpp"

namespace ladder {

/// The epsilon of every norm that the harness runs: Llama's.
constexpr float norm_epsilon = 1e-5F;

/// What a norm writes. Its inputs are always hidden, residual and the weight.
enum class NormOutput : std::uint8_t {
  plain,    ///< The result.
  serving,  ///< The result, and the new residual.
  fp8,      ///< The result's e4m3 values, the new residual, and the scales as HIDDEN/128 × ROWS.
};

/// `rounds_sum` allows for a kernel that rounds hidden + residual to `type` on the way.
const Job& norm_job(ElementType type, NormOutput output, bool rounds_sum = false);

/// Job::reference for `norm_job`.
void norm_reference(Place place, const Call& call, NormOutput output);

/// The floor: adds two packed inputs, and writes as many bytes as the norm would.
Status elementwise_add(const Call& call, NormOutput output, const Context& context);

/// Job::sweep for `norm_job`.
std::vector<Case> norm_cases(std::uint64_t seed, int operands);

}  // namespace ladder
