/// @file
/// The tile sizes that a kernel reports to the harness.
#pragma once

namespace ladder {

/// A Tiling lists the sizes at which a kernel changes behaviour. The conformance sweep tests shapes
/// on both sides of each.
struct Tiling {
  int block_m;
  int block_n;
  int block_k;
  int stages = 1;
  int cluster = 1;
};

}  // namespace ladder
