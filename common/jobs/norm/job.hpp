/// @file
/// The residual add and RMSNorm as Jobs, and the parts that they are made of.
#pragma once

#include <memory>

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

/// The FP8 norm and then the block-scaled product, at MxNxK. B and its scales follow the norm's
/// inputs. The outputs are C, the new residual, the values and the scales. The baseline is
/// `unfused`, which may use M×K bf16 values of workspace, and then cuBLASLt.
std::unique_ptr<Job> make_norm_gemm_job(const Kernel& unfused, std::vector<Kernel> parts);

/// The norm's part of a call of that job.
Call norm_of(const Call& chain);

/// Job::reference for `norm_job`.
void norm_reference(Place place, const Call& call, NormOutput output);

/// The floor: adds two packed inputs, and writes as many bytes as the norm would.
Status elementwise_add(const Call& call, NormOutput output, const Context& context);

/// Job::sweep for `norm_job`.
std::vector<Case> norm_cases(std::uint64_t seed, int operands);

}  // namespace ladder
