/// @file
/// The arguments of a grouped GEMM (chapter 25), and their checks.
///
/// The rows of A and C are sorted into groups, one for each expert, and each group is multiplied by
/// its own expert's weights. Group `e` ends before row `ends(0, e)`, and starts where the group
/// before it ended. The ends are in GPU memory, so the host cannot check them, and any values have
/// a meaning: an end is first raised to the largest end before it, or to 0, and then cut to A's
/// rows. The rows of C past the last group become zero.
#pragma once

#include <optional>

#include "common/core/epilogue.hpp"
#include "common/core/stack.hpp"

namespace ladder {

/// GroupedGemm holds the arguments of C[group e] = A[group e] · B[e]ᵀ; `T` is fp16 or bf16.
template <typename T>
struct GroupedGemm {
  Matrix<const T> a;       ///< M×K.
  Stack<const T> b;        ///< An N×K matrix for each expert, or with a gate 2N×K.
  Matrix<const int> ends;  ///< One row, with an element for each expert.
  Matrix<T> c;             ///< M×N.
  Gate gate =
      Gate::none;  ///< As in an Epilogue: an expert's gate weights lie above its up weights.
};

/// GroupedScaledGemm holds the same in block-scaled FP8. Each expert has its own scales, as a
/// ScaledGemm's B does. With a gate, C's columns must be a multiple of 128.
struct GroupedScaledGemm {
  Matrix<const e4m3> a;
  Stack<const e4m3> b;
  Scales<const float> a_scale;
  Stack<const float> b_scale;  ///< For each expert, ⌈its rows/128⌉ × ⌈K/128⌉.
  Matrix<const int> ends;
  Matrix<bf16> c;
  Gate gate = Gate::none;
};

/// Handles the calls that need no kernel, and returns their status: refused arguments, an empty C,
/// and K = 0 or no experts, which zero C. Returns nothing when there is a product to compute.
template <typename T>
std::optional<Status> early_exit(const GroupedGemm<T>& args, const Context& context);

/// The same in FP8, which also refuses scales of the wrong shape.
std::optional<Status> early_exit(const GroupedScaledGemm& args, const Context& context);

}  // namespace ladder
