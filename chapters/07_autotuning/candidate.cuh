/// @file
/// How chapter 07's two kernels describe their candidates to the autotuner.
#pragma once

#include <string>

#include "common/core/gemm.hpp"
#include "common/core/launch.cuh"
#include "common/tile/register_tile.cuh"
#include "common/tune/variant.hpp"

namespace ladder::autotuning {

/// Returns the start of a candidate's name, which the ranking shows and the tuning cache stores.
inline std::string name_of(const TileSizes& s) {
  using std::to_string;
  const auto by = [](int first, int second) { return to_string(first) + "x" + to_string(second); };
  return "block=" + by(s.block_m, s.block_n) + "x" + to_string(s.block_k) +
         " warp=" + by(s.warp_m, s.warp_n) + " thread=" + by(s.thread_m, s.thread_n);
}

/// Returns the variant that launches this kernel. It is ruled out if not even one of its blocks
/// fits on this GPU.
template <auto kernel>
Variant<Gemm> variant_of(const std::string& name, const Grid& grid,
                         Status (*launcher)(const Gemm&, const Context&)) {
  const int resident = resident_blocks<kernel>(grid);
  if (resident > 0) return {name, launcher, "", Waves{grid.blocks, resident}};
  return {name, nullptr,
          "its " + std::to_string(grid.shared_bytes) +
              " bytes of shared memory, or its registers, do not fit this GPU"};
}

/// Returns the candidate of sliced_k.cu.
Variant<Gemm> sliced_variant(const Gemm& args);

}  // namespace ladder::autotuning
