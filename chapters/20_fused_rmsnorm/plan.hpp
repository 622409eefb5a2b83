/// @file
/// How chapter 20 shares a row among threads.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "common/core/integer.hpp"

namespace ladder::fused_rmsnorm {

/// A piece is the eight values of a row that a thread loads or stores together. In an aligned row
/// of 16-bit values it is one 16-byte vector.
constexpr int piece_size = 8;
/// The 16 lanes of a half-warp hold 128 neighbouring values, whether or not the row is aligned.
constexpr int half_warp = 16;
constexpr int max_pieces = 4;
constexpr int max_threads = 1024;

struct Plan {
  int pieces = 1;  ///< The pieces that each thread keeps in its registers: 1, 2 or 4.
};

/// The distance in columns from one value of a piece to the next. In an aligned row a piece is a
/// vector. Otherwise values are loaded one by one, and a step of 16 keeps those loads coalesced:
/// neighbouring lanes read neighbouring values.
template <bool aligned>
constexpr int piece_step = aligned ? 1 : half_warp;

/// Returns the column of the first value of a row's piece number `piece`.
template <bool aligned>
__host__ __device__ constexpr unsigned piece_column(unsigned piece) {
  const unsigned lane = aligned ? 0 : piece % half_warp;
  return (piece - lane) * piece_size + lane;
}

/// Returns how many threads share a row: half a warp, or a whole number of warps.
inline int threads_for_row(const Plan& plan, int cols) {
  const int threads = ceil_div(cols, piece_size * plan.pieces);
  return threads <= half_warp ? half_warp : std::min(round_up(threads, warp_size), max_threads);
}

/// Whether the plan can take a row of `cols` values. With 1 or 2 pieces, the row must fit in a
/// block's registers. With `max_pieces` any row will do: its tail, which does not fit, is read
/// twice.
inline bool can_run(const Plan& plan, int cols) {
  return plan.pieces == max_pieces ||
         ((plan.pieces == 1 || plan.pieces == 2) && cols <= max_threads * plan.pieces * piece_size);
}

/// Chooses two pieces a thread. A short row gets one, so that its block is not tiny, and a row that
/// is too long for two gets four.
inline Plan choose(int cols) {
  constexpr int short_row = 1024;
  if (cols <= short_row) return {1};
  return can_run({2}, cols) ? Plan{2} : Plan{max_pieces};
}

/// Returns every plan that can run, starting with the chosen one.
inline std::vector<Plan> plans(int cols) {
  std::vector<Plan> all{choose(cols)};
  for (Plan plan; plan.pieces <= max_pieces; plan.pieces *= 2) {
    if (plan.pieces != all.front().pieces && can_run(plan, cols)) all.push_back(plan);
  }
  return all;
}

/// Returns the plan's variant name, such as "pieces=2": the pieces that each thread keeps.
inline std::string name_of(const Plan& plan) { return "pieces=" + std::to_string(plan.pieces); }

}  // namespace ladder::fused_rmsnorm
