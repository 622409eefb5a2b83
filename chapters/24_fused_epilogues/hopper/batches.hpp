/// @file
/// When, during a tile's mainloop, a consumer of chapter 23's kernel fetches its residual.
#pragma once

#include <algorithm>
#include <bit>

#include "common/core/integer.hpp"

namespace ladder::tile_scheduling {

/// The subtiles that are to be held in registers come in Batches. A consumer asks for batch `b`
/// after `start + b * gap` K tiles, and receives it `gap` K tiles later. Each consumer adds a delay
/// of its own, so that memory is not asked by all the SMs at once.
struct Batches {
  int count = 0;
  int subtiles = 0;  ///< The subtiles in each, but perhaps the last.
  int start = 0;
  int gap = 0;
  int delays = 0;  ///< The longest delay, which is also the mask of a delay's bits.

  /// Returns the K tiles after which every consumer has received its last batch.
  [[nodiscard]] int end() const { return start + delays + count * gap; }
};

/// Spreads `held` subtiles over a mainloop, in batches as small as K allows. They start after the K
/// tiles in which a `persistent` block stores the tile before, and leave the last `solo` free. If K
/// is short, they take the place of the solo K tiles, and then of the stores.
inline Batches spread_batches(int k_tiles, int held, int buffers, bool persistent, int solo) {
  constexpr int memory_k_tiles = 3;  // A load from memory takes about as long as this many.
  const int fewest = ceil_div(held, buffers);
  const int start = std::clamp(k_tiles - fewest, 0, persistent ? held : 2);
  const int left = k_tiles - start;
  const int room = std::max(left - solo, 0);
  const int subtiles = ceil_div(held, std::max(room / memory_k_tiles - 1, fewest));
  const int count = ceil_div(held, subtiles);
  const int gap = std::max(room / (count + 1), std::min(left / count, 2));
  const auto choices = static_cast<unsigned>(std::clamp(room - count * gap, 1, gap + 1));
  return {count, subtiles, start, gap, static_cast<int>(std::bit_floor(choices)) - 1};
}

}  // namespace ladder::tile_scheduling
