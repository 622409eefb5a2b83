/// @file
/// The coefficients of chapter 15's cost models. `./run fit` rewrites the numbers in this file.
#pragma once

namespace ladder::production {

/// These are coefficients of a fit, not measurements of the card. Times are at an H100's clock.
struct Coefficients {
  // The time before a Hopper kernel's first byte and after its last.
  double persistent_launch_ns = 3273;  ///< Chapter 13's.
  double decode_launch_ns = 2978;      ///< Chapter 14's.
  double tiled_launch_ns = 2989;       ///< Chapter 23's.

  // The limits on the time of one K tile.
  double wgmma_ns = 1.049;            ///< To multiply 64 rows by one column.
  double arrival_ns = 0.6888;         ///< For one row to enter an SM,
  double decode_arrival_ns = 0.7822;  ///< and the same in chapter 14.
  double latency_ns = 1136;           ///< From a stage's release until it is full again.
  double loop_ns = 88.45;             ///< For the barriers and the loop.
  double persistent_share = 0.9842;   ///< Chapter 13's time, as a share of the others'.
  double droop = 0.1284;              ///< The share by which an SM slows when all are busy.

  // What each wave after the first adds.
  double persistent_next_ns = 1582;   ///< For a tile of chapter 13,
  double next_tile_ns = 884.6;        ///< and for one of the others.
  double next_element_ns = 0.01604;   ///< In chapter 23, for each of its elements,
  double exposed_subtile_ns = 124.4;  ///< and for each subtile that registers cannot hold.
  double drift = 0.04136;             ///< The share lost without a cluster's lockstep.

  // Memory and L2. `copies` in cost_model.cpp explains the limits and the neighbours' shares.
  double memory_share = 0.9142;        ///< The share of the peak bandwidth that is reached.
  double output_share = 0.5097;        ///< The share of C written before the kernel ends.
  double memory_copies = 1.063;        ///< The limit of the copies that memory serves,
  double memory_neighbours = 0.02396;  ///< and a neighbour's share there.
  double l2_bytes_per_ns = 6770;       ///< L2's rate.
  double l2_copies = 14.95;            ///< The limit of the copies that L2 serves,
  double decode_l2_copies = 3.752;     ///< the same when chapter 14 reads the weights once,
  double l2_neighbours = 0.08278;      ///< and a neighbour's share there.

  // The epilogues that no mainloop hides, for each element of a tile unless it says otherwise.
  double persistent_store_ns = 0.05676;  ///< Chapter 13's store.
  double decode_store_ns = 0.1103;       ///< Chapter 14's store,
  double decode_unaligned_ns = 0.7246;   ///< what an unaligned C adds to it,
  double decode_split_ns = 0.1487;       ///< and what split-K adds.
  double tiled_store_ns = 0.05588;       ///< Chapter 23's store,
  double consumer_column_ns = 3.809;     ///< what each of one consumer's columns adds,
  double ragged_store_ns = 208.3;        ///< what a last subtile that is not whole adds, once,
  double tiled_unaligned_ns = 0.03976;   ///< and what an unaligned C adds to each tile's.
  double cluster_barrier_ns = 471;       ///< Split-K in a cluster: once,
  double cluster_split_ns = 0.3075;      ///< and for each element.
  double second_kernel_ns = 1354;        ///< Split-K through the workspace: once,
  double partial_store_ns = 0.07119;     ///< for each element,
  double partial_sum_ns = 0.002416;      ///< and for each element of every block.

  // Repacking.
  double repack_launch_ns = 1772;  ///< The time of a copy of nothing.
  double repack_share = 0.5078;    ///< The rate at which it writes, as a share of the peak.

  // The portable kernel.
  double portable_launch_ns = 2197;         ///< Before its first byte and after its last.
  double mma_ns = 0.0001778;                ///< An SM's time for one multiply-add.
  double copy_ns = 0.0005149;               ///< To copy one element to shared memory,
  double half_copy_ns = 0.02737;            ///< and more if rows start on only 8 bytes.
  double fragment_ns = 0.005615;            ///< To load one element of a fragment,
  double shifted_fragment_ns = 0.04114;     ///< and more if rows start anywhere.
  double step_ns = 193.1;                   ///< For a K tile, unless another block hides it.
  double portable_latency_ns = 647.2;       ///< For a stage's copies to land.
  double portable_memory_share = 0.8697;    ///< The share of the peak bandwidth.
  double portable_l2_bytes_per_ns = 13750;  ///< L2's rate.
  double portable_store_ns = 0.1057;        ///< For each element of a warp's tile.
  double portable_split_ns = 1013;          ///< Split-K: once,
  double portable_partial_ns = 0.001444;    ///< and for each partial.
};

}  // namespace ladder::production
