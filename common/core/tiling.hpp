/// @file
/// What a kernel tells the harness about its tiles.
#pragma once

namespace ladder {

/// The sizes at which a kernel changes behaviour. The conformance sweep tests around each.
struct Tiling {
  int block_m;
  int block_n;
  int block_k;
  int stages = 1;
  int cluster = 1;
};

}  // namespace ladder
