/// @file
/// An estimate of how long a Hopper plan takes, good enough to rank the plans.
#pragma once

#include "choice.hpp"

namespace ladder::production {

/// What a plan asks of the GPU, in terms that both Hopper kernels share.
struct Workload {
  double blocks;
  double waves;    ///< Of blocks, one to an SM.
  double k_tiles;  ///< That each block works through.
  int block_m;     ///< Rows of a tile on wgmma's 64-row side.
  int block_n;     ///< And on its other side.
  double a_rows;   ///< That a block fetches from L2 for each K tile, after multicast.
  double b_rows;
  double exposed_epilogues;  ///< For each SM: those that no multiplying hides.
  bool split_k;
};

Workload workload(const Problem& problem, const decode::Plan& plan);
Workload workload(const Problem& problem, const persistent_clusters::Plan& plan);

double estimate_us(const Problem& problem, const Workload& work);

}  // namespace ladder::production
