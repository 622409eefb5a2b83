/// @file
/// The epilogue of a plain product. The others are chapter 24's, in epilogue.cuh.
#pragma once

namespace ladder {

/// With NoEpilogue, a kernel only rounds its accumulator and stores it.
struct NoEpilogue {
  static constexpr bool adds = false;   ///< Whether a bias or a residual is added.
  static constexpr bool gated = false;  ///< Whether B holds gate weights above up weights.
};

/// An epilogue takes this many columns of the accumulator for each column of C.
template <typename Epilogue>
constexpr int cols_per_output = Epilogue::gated ? 2 : 1;

}  // namespace ladder
