/// @file
/// The coefficients of chapter 15's cost models. `./run fit` rewrites the numbers in this file.
#pragma once

namespace ladder::production {

/// These are coefficients of a fit, not measurements of the card. Times are at an H100's clock.
struct Coefficients {
  // The time before a Hopper kernel's first byte and after its last.
  double persistent_launch_ns = 3059;  ///< Chapter 13's.
  double decode_launch_ns = 2941;      ///< Chapter 14's.
  double tiled_launch_ns = 2883;       ///< Chapter 23's.
  double multicast_ns = 105;           ///< What a cluster adds if it shares its loads.

  // The limits on the time of one K tile.
  double wgmma_ns = 0.9335;           ///< To multiply 64 rows by one column.
  double arrival_ns = 0.6412;         ///< For one row to enter an SM,
  double decode_arrival_ns = 0.7298;  ///< and the same in chapter 14.
  double latency_ns = 940.3;          ///< From a stage's release until it is full again.
  double loop_ns = 79.36;             ///< For the barriers and the loop.
  double persistent_share = 0.9906;   ///< Chapter 13's time, as a share of the others',
  double tall_share = 1.014;          ///< and that of a tall tile of chapter 23.
  double droop = 0.2278;              ///< The share by which an SM slows when all are busy.

  // What each wave after the first adds.
  double persistent_next_ns = 1011;   ///< For a tile of chapter 13,
  double next_tile_ns = 598.2;        ///< and for one of the others.
  double next_element_ns = 0.05411;   ///< In chapter 23, for each element, over the K tiles,
  double exposed_subtile_ns = 90.45;  ///< and for each subtile that registers cannot hold.
  double drift = 0.01205;             ///< The share lost without a cluster's lockstep.

  // Memory and L2. `copies` and `l2_bytes` in cost_model.cpp explain the limits and the shares.
  double memory_share = 0.9335;         ///< The share of the peak bandwidth that is reached.
  double exposed_memory = 0.1718;       ///< The share of memory's time that nothing overlaps.
  double output_share = 0.8697;         ///< The share of C written before the kernel ends.
  double memory_copies = 1.242;         ///< The limit of the copies that memory serves,
  double memory_neighbours = 0.008442;  ///< and a neighbour's share there.
  double l2_bytes_per_ns = 7088;        ///< L2's rate.
  double l2_copies = 28.02;             ///< The limit of the copies that L2 serves,
  double l2_neighbours = 0.2058;        ///< and a neighbour's share there.
  double l2_drift = 0.06005;            ///< The power of the K tiles by which those copies grow.

  // A memory that is faster than an H100's. These are powers of that speed-up.
  double l2_growth = 0.4224;             ///< L2's rate grows by this one.
  double shortfall = 0.1595;             ///< The share of the peak falls by this one,
  double idle_shortfall = 0.2575;        ///< by this one too if all the SMs are idle,
  double multicast_shortfall = 0.04454;  ///< and by this one with multicast.

  // The epilogues that no mainloop hides, for each element of a tile unless it says otherwise.
  double persistent_store_ns = 0.04983;  ///< Chapter 13's store.
  double decode_store_ns = 0.08636;      ///< Chapter 14's store,
  double decode_unaligned_ns = 0.6521;   ///< what an unaligned C adds to it,
  double decode_split_ns = 0.1298;       ///< what split-K adds,
  double decode_many_ns = 307.5;         ///< and what more than two splits add, once.
  double tiled_store_ns = 0.05138;       ///< Chapter 23's store,
  double ragged_store_ns = 108;          ///< what a last subtile that is not whole adds, once,
  double half_sector_ns = 0.03215;       ///< what tiles that split sectors add to each tile's,
  double tiled_unaligned_ns = 0.06333;   ///< and what an unaligned C adds to each tile's.
  double cluster_barrier_ns = 189.1;     ///< Split-K in a cluster: once,
  double cluster_split_ns = 0.1683;      ///< for each element,
  double owned_column_ns = 6.757;        ///< and for each column that one consumer adds up.
  double split_unaligned_ns = 0.2369;    ///< What an unaligned C adds to either split-K.
  double second_kernel_ns = 1263;        ///< Split-K through the workspace: once,
  double partial_store_ns = 0.04276;     ///< for each element,
  double partial_sum_ns = 0.002156;      ///< and for each element of every block.

  // Repacking.
  double repack_launch_ns = 1810;  ///< The time of a copy of nothing.
  double repack_share = 0.5012;    ///< The rate at which it writes, as a share of the peak.

  // The portable kernel.
  double portable_launch_ns = 2144;         ///< Before its first byte and after its last.
  double mma_ns = 0.0001783;                ///< An SM's time for one multiply-add.
  double copy_ns = 0.00051;                 ///< To copy one element to shared memory,
  double half_copy_ns = 0.03043;            ///< and more if rows start on only 8 bytes.
  double fragment_ns = 0.005631;            ///< To load one element of a fragment,
  double shifted_fragment_ns = 0.04221;     ///< and more if rows start anywhere.
  double step_ns = 192.9;                   ///< For a K tile, unless another block hides it.
  double portable_latency_ns = 648.9;       ///< For a stage's copies to land.
  double portable_memory_share = 0.8657;    ///< The share of the peak bandwidth.
  double portable_l2_bytes_per_ns = 13730;  ///< L2's rate.
  double portable_store_ns = 0.1064;        ///< For each element of a warp's tile.
  double portable_split_ns = 985.9;         ///< Split-K: once,
  double portable_partial_ns = 0.001457;    ///< and for each partial.
};

}  // namespace ladder::production
