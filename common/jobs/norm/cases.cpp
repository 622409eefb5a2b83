#include <cmath>
#include <random>

#include "common/jobs/norm/job.hpp"

namespace ladder {

std::vector<Case> norm_cases(std::uint64_t seed, int operands) {
  using enum Case::Procedure;
  using enum Fill::Kind;
  const auto everywhere = [&](const Layout& layout) { return std::vector(operands, layout); };
  const Fill zeros{constant, 0};
  std::vector<Case> cases{
      {"squares overflow fp16", {1, 4096}, {{constant, 150}, {constant, 150}, fills::ones}},
      {"small weights", {4, 512}, {fills::normal, fills::normal, {constant, 0x1p-10F}}},
      {"epsilon outweighs the squares", {4, 512}, {{constant, 1e-3F}, zeros}},
      {"zeros and one 1", {4, 512}, {{corner, 1}, zeros}},
      {"an infinity", {4, 512}, {{corner, INFINITY}}},
      {"an infinite weight", {4, 512}, {fills::normal, fills::normal, {corner, INFINITY}}},
      {"NaN in the other rows", {20, 64}, {{first_row, 3}}},
      {"NaN in the gaps", {4, 64}, {}, everywhere({.gap = 128})},
      {"an odd stride", {4, 64}, {}, everywhere({.gap = 1})},
      {"aligned rows that end in part of a vector", {3, 46}, {}, everywhere({.align_rows = true})},
      {"no rows", {0, 128}, {}, {}, no_launch},
      {"no columns", {128, 0}, {}, {}, no_launch},
      {"the output partly overlaps an input", {16, 256}, {}, {}, overlapping},
      {"graph replay", {16, 4096}, {}, {}, graph},
      {"two streams", {64, 4096}, {}, {}, two_streams},
      {"the same bits every time", {300, 4096}, {}, {}, repeatedly},
      {"behind a kernel that writes the inputs", {16, 4096}, {}, {}, after_writer},
      {"more rows than a grid's y", {70001, 8}},
      {"a very long row", {2, 1000003}},
      {"strides pass 2^31", {3, 64}, {}, {{.gap = std::int64_t{1} << 30}}},
      {"offsets pass 2^31", {524289, 4096}}};

  for (int moved = 0; moved < operands; ++moved) {
    std::vector<Layout> layouts(operands);
    layouts[moved].offset = 1;
    cases.push_back({"one pointer moved by an element", {3, 64}, {}, layouts});
    layouts[moved] = {.gap = 16};
    cases.push_back({"one stride longer than the others", {3, 64}, {}, layouts});
    cases.push_back({"one stride longer than the others", {3, 2048}, {}, layouts});
  }
  // The kernels change their plan where a row outgrows half a warp, a warp, a block, or a block's
  // registers. These hidden sizes lie on both sides of each such limit.
  for (const int edge : {8, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536}) {
    for (const int hidden : {edge - 8, edge - 1, edge, edge + 1, edge + 8}) {
      if (hidden > 0)
        cases.push_back({"sizes", {hidden > 1024 ? 2 : 19, hidden}, {}, {}, every_variant});
    }
  }
  for (const int hidden : {1, 2, 46, 2880, 4096, 4097, 5120, 7168, 40000, 40001}) {
    cases.push_back({"sizes", {3, hidden}});
    cases.push_back({"in place", {3, hidden}, {}, {}, in_place});
  }
  std::mt19937_64 random(seed);
  for (int i = 0; i < 8; ++i) {
    const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
    cases.push_back({"a random shape", {up_to(600), up_to(700) * (i % 2 == 0 ? 8 : 1)}});
  }
  return cases;
}

}  // namespace ladder
