/// @file
/// The order in which a warp's divergent paths run.
///
/// A GPU brings lanes back together where the two sides of a branch meet, and the counters depend
/// on that. PTX does not mark those places. So each statement gets a rank, which is higher than
/// that of everything that can come before it, and the path with the lowest rank runs. Lanes that
/// are ahead then wait for the rest to catch up.
#pragma once

#include "common/emulator/reader/module.hpp"

namespace ladder::emulator {

struct PathOrder {
  explicit PathOrder(const Body& body);

  std::vector<int> ranks;  ///< For each statement. What follows a loop ranks above all of the loop.
  /// For the first statement of each loop, a rank just above the loop's last. Lanes that start
  /// another turn have that rank, so they wait for those that are still in this turn.
  std::map<int, int> loop_ends;
};

}  // namespace ladder::emulator
