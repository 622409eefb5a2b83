/// @file
/// Both epilogues in one, for the kernels that are compiled for several GPUs. They choose at run
/// time, by a branch that all threads take alike, and so need half as many instances.
#pragma once

#include "common/tile/epilogue.cuh"

namespace ladder {

/// A kernel with an EitherEpilogue loads its tile of B in two halves. With a gate they are gate
/// weights and their up weights, and otherwise they are neighbours in B.
template <typename T>
struct EitherEpilogue {
  EitherEpilogue(const Epilogue<T>& epilogue, const Matrix<T>& c)
      : add(epilogue, c), gate(epilogue.gate), gated(epilogue.gated()) {}

  AddEpilogue<T> add;
  GateEpilogue gate;
  bool gated;
};

}  // namespace ladder
