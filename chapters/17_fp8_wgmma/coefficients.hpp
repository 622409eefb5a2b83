/// @file
/// The constants of chapter 17's cost model. `./run fit` rewrites the numbers.
#pragma once

namespace ladder::fp8_wgmma {

/// The Coefficients are fitted to the times in bench/fit/data. None is a measurement of the card.
/// The times within an SM are for an H100's clock, and the model scales them to the GPU's.
struct Coefficients {
  double launch_ns = 2424;    ///< The time before the first load and after the last store.
  double cluster_ns = 326.8;  ///< The extra time to start clusters rather than single blocks.
  double fill_ns = 0.02335;   ///< The wait for the first stage, for each byte.
  double relaunch_ns = 3440;  ///< From one block to the next, if each takes one tile.
  double tile_ns = 176.3;     ///< From one tile to the next, in a persistent block.

  double wgmma_ns = 1.118;          ///< The wgmma time of one stage, for 64 rows by one column.
  double idle_ns = 58.17;           ///< The tensor cores' idle time in each stage.
  double idle_of_three_ns = 40.09;  ///< The same with three consumers.
  double wait_ns = 35.7;            ///< A consumer's time to wait, release a stage and issue again.
  double promote_ns = 0.7018;       ///< A consumer's time to promote one column.
  double sm_bytes_per_ns = 95.93;   ///< The rate at which one SM takes in tiles.
  double overhang_ns = 0.2854;      ///< TMA's extra time for each row of a box that is outside A.

  double staging_ns = 0.02728;  ///< The time to put one element of C into shared memory.
  double store_ns = 0.02761;    ///< The time to store one element of a block's last tile.
  double split_ns = 100.6;      ///< The time to receive one other block's split-K partials.
  double partial_ns = 0.07224;  ///< The time to send one element of a split-K partial.

  double powered_wgmma_ns = 0.749;    ///< What `wgmma_ns` is at the power limit.
  double powered_byte_ns = 0.003473;  ///< The same for each byte that an SM loads.
  double powered_segment_ns = 2.573;  ///< The same for a consumer's scales of one segment.

  double memory_share = 0.8672;               ///< Memory's rate, as a share of its peak.
  double second_reader_share = 0.03522;       ///< The extra cost if two blocks stream B.
  double l2_two_splits_bytes_per_ns = 10690;  ///< L2's rate with two splits.
  double l2_four_splits_bytes_per_ns = 7575;  ///< L2's rate with four.
};

}  // namespace ladder::fp8_wgmma
