/// @file
/// A row's way through the registers. Chapter 21 shares it, and only ends it otherwise.
#pragma once

#include "common/core/norm.hpp"
#include "common/ptx/griddepcontrol.cuh"
#include "teams.cuh"

namespace ladder::fused_rmsnorm {

/// Sets x = hidden + residual, and returns the sum of its squares.
template <typename T>
__device__ float add(Piece& x, const Packed<T>& hidden, const Packed<T>& residual) {
  float squares = 0;
  for (int i = 0; i < piece_size; ++i) {
    x[i] = hidden[i] + residual[i];
    squares += x[i] * x[i];
  }
  return squares;
}

/// Calls `emit(place, values)` with each normalised piece. Whole warps make each call together.
template <typename T, typename Team, typename Args, typename Emit>
__device__ void normalize_row(const Team& team, const Args& args, const Emit& emit) {
  constexpr int pieces = Team::pieces;
  const auto place = [&](int p) { return team.place(args.hidden, p); };
  const auto load_weight = [&](int p) { return load_piece(args.weight, place(p).in_first_row()); };
  const auto finish = [&](int p, const Piece& x, const Packed<T>& weight, float inverse_rms) {
    Piece y;
    for (int i = 0; i < piece_size; ++i) y[i] = x[i] * weight[i] * inverse_rms;
    emit(place(p), y);
  };
  const auto keep = [&](int p, const Piece& x) {
    if (args.new_residual.data != nullptr) store_piece(args.new_residual, place(p), x);
  };
  // Calls `work` for the pieces of a row that is too long for the registers.
  const auto for_the_rest = [&](const auto& work) {
    const int count =
        pieces < max_pieces ? 0 : ceil_div(args.hidden.cols, max_threads * piece_size);
#pragma unroll 1
    for (int p = pieces; p < count; ++p) {
      Piece x;
      work(p, x, add(x, load_piece(args.hidden, place(p)), load_piece(args.residual, place(p))));
    }
  };
  ptx::griddepcontrol_launch_dependents();
  ptx::griddepcontrol_wait();

  float squares = 0;
  for_the_rest([&](int, const Piece&, float more) { squares += more; });

  // Every load is on its way before the first is needed. So are the weights, if there is room.
  constexpr bool early = Team::aligned && pieces < max_pieces;
  Packed<T> hidden[pieces];
  Packed<T> residual[pieces];
  Packed<T> weight[pieces];
  for (int p = 0; p < pieces; ++p) {
    hidden[p] = load_piece(args.hidden, place(p));
    residual[p] = load_piece(args.residual, place(p));
    if (early) weight[p] = load_weight(p);
  }
  Piece x[pieces];
  for (int p = 0; p < pieces; ++p) squares += add(x[p], hidden[p], residual[p]);

  const float inverse_rms = rsqrtf(team.sum(squares) * team.inverse_cols + args.epsilon);

#pragma unroll
  for (int p = 0; p < pieces; ++p) finish(p, x[p], early ? weight[p] : load_weight(p), inverse_rms);
#pragma unroll
  for (int p = 0; p < pieces; ++p) keep(p, x[p]);
  for_the_rest([&](int p, const Piece& rest, float) {
    finish(p, rest, load_weight(p), inverse_rms);
    keep(p, rest);
  });
}

template <typename Team>
Grid grid_for(const Team& team, int rows, const Context& context) {
  return {.blocks = ceil_div(rows, team.rows),
          .threads = team.rows * team.threads,
          .shared_bytes = sizeof(WarpSums),
          .dependent = context.pdl && ptx::has_griddepcontrol(current_device().architecture)};
}

}  // namespace ladder::fused_rmsnorm
