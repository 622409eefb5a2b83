/// @file
/// The operands of one Case, their reference, and the judgement of what a kernel did to them.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "common/harness/job.hpp"

namespace ladder {

struct Verdict {
  enum class Outcome : std::uint8_t {
    passed,
    failed,
    refused,  ///< The launcher named a rule and wrote nothing.
    skipped,  ///< The case could not run here.
  };

  Outcome outcome = Outcome::passed;
  std::string detail = {};
  double error = std::numeric_limits<double>::quiet_NaN();  ///< Relative L2, against fp64.
  const void* first_wrong = nullptr;  ///< The first wrong element, if that is why it failed.

  [[nodiscard]] bool passed() const { return outcome == Outcome::passed; }
  [[nodiscard]] bool failed() const { return outcome == Outcome::failed; }

  static Verdict failure(std::string detail) { return {Outcome::failed, std::move(detail)}; }
};

class Testbed {
 public:
  /// Allocates and fills the operands. `tiling` only sizes the cells of a failure's map.
  Testbed(const Job& job, const Case& test, const Tiling& tiling, Place place, std::uint64_t seed);

  static double bytes_needed(const Job& job, const Case& test);

  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const std::vector<Operand>& inputs() const { return inputs_; }
  [[nodiscard]] const std::vector<Operand>& outputs() const { return outputs_; }
  [[nodiscard]] Call call() const;

  /// Gives the inputs new values, and computes their reference. No `indices` means the job's.
  void refill(const std::vector<Fill>& fills, const Indices& indices, std::uint64_t seed);

  void poison_outputs(cudaStream_t stream = nullptr) const;

  /// Launches the kernel once on poisoned outputs and judges it.
  Verdict check(const Kernel& kernel, const Context& context = {});

  /// Judges a launch that returned `status`: its outputs, their surroundings and its inputs.
  /// Inputs that it damaged are restored, for the next kernel's sake.
  Verdict judge(Status status);

  /// Like `check`, but judges only the first output's overall error. A library may round partial
  /// sums to its type, which our kernels may not; forbidding that would slow the baseline.
  Verdict check_baseline(const Kernel& baseline);

  /// How the first output, as it stands, fares under another tolerance.
  [[nodiscard]] Comparison compare_within(Tolerance other) const;

  /// Whether the outputs are still all poison.
  [[nodiscard]] bool outputs_untouched() const;

 private:
  void lend_workspace(Case::Workspace kind);
  Verdict judge_outputs(Status status, std::size_t count);
  [[nodiscard]] Tolerance tolerance(std::size_t output) const;

  const Job& job_;
  Shape shape_;
  Tiling tiling_;
  Place place_;
  std::vector<Operand> inputs_;
  std::vector<Operand> outputs_;
  std::vector<Operand> expected_;
  std::vector<Fill> fills_;
  Indices indices_;
  std::uint64_t seed_ = 0;
  std::vector<std::uint64_t> input_checksums_;
  std::optional<Operand> workspace_;
  std::span<std::byte> lent_;  ///< What calls get as their workspace.
  std::optional<Tolerance> own_tolerance_;
  bool simple_ = false;
};

}  // namespace ladder
