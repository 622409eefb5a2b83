/// @file
/// An estimate of how long a Hopper plan takes, good enough to rank the plans.
#pragma once

#include "choice.hpp"

namespace ladder::production {

/// What a plan asks of the GPU, in terms that both Hopper kernels share.
struct Workload {
  double blocks;   ///< The blocks in all. A persistent block counts once for each of its tiles.
  double waves;    ///< The waves that those blocks make, with one block on each SM.
  double k_tiles;  ///< The K tiles in each block's mainloop.
  int block_m;     ///< A tile's rows of the MMA's A operand, which wgmma takes 64 at a time.
  int block_n;     ///< A tile's rows of the MMA's B operand.
  /// A block fetches this many rows of the call's A and B from L2 for each K tile. Rows that it
  /// receives by another block's multicast do not count.
  double a_rows;
  double b_rows;
  double exposed_epilogues;  ///< The epilogues on each SM that no mainloop hides.
  bool split_k;              ///< Whether an epilogue also adds split-K partials.
};

/// Works out what a plan of chapter 14 or 13 asks of the GPU for this problem.
Workload workload(const Problem& problem, const decode::Plan& plan);
Workload workload(const Problem& problem, const persistent_clusters::Plan& plan);

/// Estimates the workload's time in microseconds. The busiest SM, memory and L2 each set a limit,
/// and the launch and the exposed epilogues come on top.
double estimate_us(const Problem& problem, const Workload& work);

}  // namespace ladder::production
