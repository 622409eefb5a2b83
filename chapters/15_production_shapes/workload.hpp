/// @file
/// What a plan of one of the three Hopper kernels asks of the GPU, in terms that they all share.
#pragma once

#include "choice.hpp"
#include "coefficients.hpp"

namespace ladder::production {

/// Reads says how the clusters read one operand.
struct Reads {
  double bytes;
  double readers;     ///< The clusters that read each row.
  double together;    ///< How many of those run in the same wave,
  double neighbours;  ///< and how many in the same GPC, if each is a single block.
};

struct Workload {
  double blocks;    ///< The blocks in all. A persistent block counts once for each of its tiles.
  double waves;     ///< The waves that those blocks make, with one block on each SM.
  double k_tiles;   ///< The K tiles in each block's mainloop.
  int block_m;      ///< A tile's rows of the MMA's A operand, which wgmma takes 64 at a time.
  int block_n;      ///< A tile's rows of the MMA's B operand.
  int stages;       ///< The K tiles that the pipeline holds.
  bool clustered;   ///< Whether a cluster has more than one block.
  bool multicasts;  ///< Whether its blocks share their loads.
  Reads near = {};  ///< The operand whose readers are consecutive clusters.
  Reads far = {};   ///< The other operand.

  // The rest differs from kernel to kernel, and comes from the coefficients.
  double arrive_ns;         ///< The time for a K tile to enter an SM.
  double loop_ns;           ///< The least time that a K tile takes.
  double k_tile_share = 1;  ///< Scales a K tile's time for a kernel whose loop differs.
  double next_wave_ns;      ///< What each wave after the first adds.
  double fixed_ns;          ///< The launch, and the epilogues that no mainloop hides.
};

/// Works out what a plan of chapter 13, 14 or 23 asks of the GPU for this problem.
Workload workload(const Coefficients& fitted, const Problem& problem,
                  const persistent_clusters::Plan& plan);
Workload workload(const Coefficients& fitted, const Problem& problem, const decode::Plan& plan);
Workload workload(const Coefficients& fitted, const Problem& problem,
                  const tile_scheduling::Plan& plan);

}  // namespace ladder::production
