/// @file
/// The grouped product as a Job, and the parts that it is made of.
#pragma once

#include "common/jobs/epilogue/job.hpp"
#include "common/jobs/grouped/routing.hpp"

namespace ladder {

/// A Grouping says which grouped product a job computes, and how its timed shapes are routed.
struct Grouping {
  Gate gate = Gate::none;
  Routing routing = Routing::uniform;
  ElementType type = ElementType::bf16;  ///< The type of A and B. With e4m3fn, C is bf16.

  [[nodiscard]] bool gated() const { return gate != Gate::none; }
  [[nodiscard]] bool fp8() const { return is_fp8(type); }
  [[nodiscard]] ElementType c_type() const { return fp8() ? ElementType::bf16 : type; }

  /// Returns what N must be a multiple of. Gate weights and up weights may not share a scale.
  [[nodiscard]] int n_step() const { return !gated() ? 1 : fp8() ? 2 * scale_block : 2; }

  /// Returns the job of one group: a plain or a gated product.
  [[nodiscard]] const Job& one_group() const;

  auto operator<=>(const Grouping&) const = default;
};

/// The job. Its inputs are A, the experts' weights one below another, in FP8 the scales of both
/// likewise, and the ends. In FP8, A and the weights follow again in bf16 for the baseline. N
/// counts the rows of an expert's weights, so a gated C has N/2 columns.
const Job& grouped_job(const Grouping& grouping);

/// A ViewStack is an operand that has a matrix for each expert. There may be rows between them.
struct ViewStack {
  View all;
  int count = 0;
  int rows = 0;  ///< Of each matrix.

  [[nodiscard]] int rows_apart() const { return count == 0 ? rows : all.rows / count; }
  [[nodiscard]] View operator[](int index) const {
    return all.part({index * rows_apart(), 0}, rows, all.cols);
  }
};

/// A Group is the rows of A and C that one expert gets.
struct Group {
  int expert;
  int row;
  int rows;
};

/// A GroupedCall is a call of the job, taken apart. The scales are empty unless it is in FP8.
struct GroupedCall {
  GroupedCall(Gate gate, const Call& call);

  /// Returns the same call on the operands that the baseline multiplies.
  static GroupedCall for_baseline(Gate gate, const Call& call);

  /// Returns the groups that are not empty. It reads the ends, so it cannot be captured in a graph.
  [[nodiscard]] std::vector<Group> groups(Place place) const;

  /// Returns a call of `Grouping::one_group` for these rows. A's scales must be transposed.
  [[nodiscard]] Call of(const Group& group) const;

  /// A's scales are K/128 × M, unless a case has stored them as M × K/128.
  [[nodiscard]] bool a_scale_transposed() const {
    return a_scale.cols == a.rows && a_scale.rows == ceil_div(a.cols, scale_block);
  }

  View a;
  ViewStack b;
  View a_scale;
  ViewStack b_scale;
  View ends;
  View c;
};

/// Job::reference for the grouped product.
void grouped_reference(Place place, const Grouping& grouping, GroupedCall call);

/// Stores in `target` each of the `values` times its scale, of which each `block_rows` × 128 block
/// has one.
void dequantize(Place place, const View& values, const View& scales, bool scales_transposed,
                int block_rows, const View& target);

/// The two ways in which cuBLAS can compute a grouped product.
enum class CublasWay : std::uint8_t { loop, grouped_call };

/// A baseline for the calls of one Testbed and their copies. With a gate, it needs a workspace for
/// the M×N product.
Kernel grouped_baseline(const Grouping& grouping, CublasWay way);

/// Job::sweep for the grouped product.
std::vector<Case> grouped_cases(const Grouping& grouping, const Tiling& tiling, std::uint64_t seed);

}  // namespace ladder
