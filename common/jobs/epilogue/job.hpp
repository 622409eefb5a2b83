/// @file
/// A product with a fused epilogue as a Job, and the parts that it is made of.
#pragma once

#include "common/core/epilogue.hpp"
#include "common/jobs/gemm/job.hpp"

namespace ladder {

/// A Fusion says which product a job computes, and with which epilogue.
struct Fusion {
  Gate gate = Gate::none;
  bool bias = false;
  bool residual = false;
  BLayout layout = BLayout::n_by_k;
  ElementType type = ElementType::bf16;  ///< The type of C, and of the bias and the residual.
  bool fp8 = false;  ///< Whether A and B are block-scaled e4m3. Otherwise they have C's type.

  [[nodiscard]] bool gated() const { return gate != Gate::none; }

  /// The engine makes C overlap a call's first input, and the workspace its last. The residual is
  /// to be tested in both places, so it comes first if there is no bias, and last if there is one.
  [[nodiscard]] bool residual_first() const { return residual && !bias; }

  /// Returns the job of the product alone.
  [[nodiscard]] const Job& product() const;
};

/// A FusedCall is a call of such a job, taken apart.
struct FusedCall {
  FusedCall(const Fusion& fusion, const Call& call);

  Call product;   ///< The inputs of the product's own job, with C and the workspace.
  View bias;      ///< Empty if there is none.
  View residual;  ///< Empty if there is none.
};

/// Makes a job, which lasts as long as the program. In its shape M×N×K, N counts the rows of B, so
/// a gated C has N/2 columns. `plain` launches our product without an epilogue, on a call of the
/// product's own job. If it is given, it is timed beside the whole.
const Job& make_epilogue_job(const Fusion& fusion, decltype(Kernel::launch) plain = {});

/// Throws unless the GPU has FP8. A chapter's FP8 forms may need a later GPU than its others do.
void require_fp8_gpu();

/// Job::reference for the product and its epilogue.
void epilogue_reference(Place place, const Fusion& fusion, const Call& call);

/// Multiplies every element by `factor`.
void scale(Place place, const View& view, float factor);

/// The gated baseline's second kernel. `product` has the gates in its left half and the up values
/// in its right half.
Status elementwise_gate(Gate gate, const View& product, const View& c, const Context& context);

/// Job::sweep for the product and its epilogue.
std::vector<Case> epilogue_cases(const Fusion& fusion, Tiling tiling, std::uint64_t seed);

}  // namespace ladder
