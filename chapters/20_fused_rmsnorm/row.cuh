/// @file
/// The fused add and norm of one row, which stays in registers. Chapter 21 reuses it, and quantises
/// the result where chapter 20 stores it.
#pragma once

#include "common/core/norm.hpp"
#include "common/ptx/griddepcontrol.cuh"
#include "options.cuh"
#include "thread_group.cuh"

namespace ladder::fused_rmsnorm {

/// Sets x = hidden + residual, and returns the sum of its squares.
template <typename T>
__device__ float add_residual(Piece& x, const PackedPiece<T>& hidden,
                              const PackedPiece<T>& residual) {
  float squares = 0;
  for (int i = 0; i < piece_size; ++i) {
    x[i] = hidden[i] + residual[i];
    squares += x[i] * x[i];
  }
  return squares;
}

/// Sets x = hidden, for a norm without a residual, and returns the sum of its squares.
template <typename T>
__device__ float widen(Piece& x, const PackedPiece<T>& hidden) {
  float squares = 0;
  for (int i = 0; i < piece_size; ++i) {
    x[i] = hidden[i];
    squares += x[i] * x[i];
  }
  return squares;
}

/// Adds and normalises the group's row, and calls `emit(place, values)` with each normalised piece.
/// All the lanes of a warp call `emit` together, so it may use shuffles.
template <typename T, typename Group, typename Args, typename Emit>
__device__ void normalize_row(const Group& group, const Args& args, const Emit& emit) {
  constexpr int pieces = Group::pieces;
  const auto place = [&](int p) { return group.place(args.hidden, p); };
  const auto load_residual = [&](int p) {
    return has_residual(args) ? load_piece(args.residual, place(p)) : PackedPiece<T>{};
  };
  const auto load_weight = [&](int p) { return load_piece(args.weight, place(p).in_first_row()); };
  const auto add = [&](Piece& x, const PackedPiece<T>& hidden, const PackedPiece<T>& residual) {
    return has_residual(args) ? add_residual(x, hidden, residual) : widen(x, hidden);
  };
  const auto scale_and_emit = [&](int p, const Piece& x, const PackedPiece<T>& weight,
                                  float inverse_rms) {
    Piece y;
    for (int i = 0; i < piece_size; ++i) y[i] = x[i] * offset_weight(args, weight[i]) * inverse_rms;
    emit(place(p), y);
  };
  const auto store_residual = [&](int p, const Piece& x) {
    if (args.new_residual.data != nullptr) store_piece(args.new_residual, place(p), x);
  };
  // The tail is the part of a long row that does not fit in the registers. This loads each of the
  // thread's pieces of it, and calls `work(p, hidden + residual, its sum of squares)`.
  const auto for_each_tail_piece = [&](const auto& work) {
    const int count =
        pieces < max_pieces ? 0 : ceil_div(args.hidden.cols, max_threads * piece_size);
#pragma unroll 1
    for (int p = pieces; p < count; ++p) {
      Piece x;
      work(p, x, add(x, load_piece(args.hidden, place(p)), load_residual(p)));
    }
  };
  // This kernel is about as short as a launch, so it lets the next one start before it waits.
  ptx::griddepcontrol_launch_dependents();
  ptx::griddepcontrol_wait();

  float squares = 0;
  for_each_tail_piece([&](int, const Piece&, float more) { squares += more; });

  // [in-registers]
  // Issue every load before the first is needed, and the weights' too if the registers have room.
  constexpr bool preload_weights = Group::aligned && pieces < max_pieces;
  PackedPiece<T> hidden[pieces];
  PackedPiece<T> residual[pieces];
  PackedPiece<T> weight[pieces];
  for (int p = 0; p < pieces; ++p) {
    hidden[p] = load_piece(args.hidden, place(p));
    residual[p] = load_residual(p);
    if (preload_weights) weight[p] = load_weight(p);
  }
  Piece x[pieces];
  for (int p = 0; p < pieces; ++p) squares += add(x[p], hidden[p], residual[p]);

  const float inverse_rms = rsqrtf(group.reduce_sum(squares) * group.inverse_cols + args.epsilon);

#pragma unroll
  for (int p = 0; p < pieces; ++p)
    scale_and_emit(p, x[p], preload_weights ? weight[p] : load_weight(p), inverse_rms);
#pragma unroll
  for (int p = 0; p < pieces; ++p) store_residual(p, x[p]);
  // [in-registers]
  for_each_tail_piece([&](int p, const Piece& rest, float) {
    scale_and_emit(p, rest, load_weight(p), inverse_rms);
    store_residual(p, rest);
  });
}

/// Returns the grid that gives each of `rows` rows a thread group.
template <typename Group>
Grid grid_for(const Group& group, int rows, const Context& context) {
  return {.blocks = ceil_div(rows, group.rows),
          .threads = group.rows * group.threads,
          .shared_bytes = sizeof(WarpSums),
          .dependent = context.pdl && ptx::has_griddepcontrol(current_device().architecture)};
}

}  // namespace ladder::fused_rmsnorm
