#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <random>

#include "common/jobs/grouped/job.hpp"

namespace ladder {
namespace {

using enum Case::Procedure;

/// Rows that start on 16 bytes whatever their length, with poison between them.
constexpr Layout aligned{.align_rows = true, .gap = 16};

/// A Placement says how the operands lie in memory. Scales lie as their operands do.
struct Placement {
  Layout a = aligned;
  Layout b = aligned;
  Layout c = aligned;
  Layout ends = {};
  bool a_scale_by_row = false;
};

/// A Split is the rows of A, and the ends that are to split them into groups.
struct Split {
  int rows;
  std::vector<int> ends;
};

Split of_sizes(const std::vector<int>& sizes, int rows_past = 0) {
  const std::vector<int> ends = ends_of(sizes);
  return {(ends.empty() ? 0 : ends.back()) + rows_past, ends};
}

/// Lists the cases of one Grouping. Their `n` is the width of C, with or without a gate.
class GroupedCases {
 public:
  explicit GroupedCases(const Grouping& grouping) : grouping_(grouping) {}

  [[nodiscard]] int weight_rows(int n) const {
    return grouping_.gated() ? round_up(2 * n, grouping_.n_step()) : n;
  }

  /// Adds a case of small integers, whose result is exact unless there is a gate.
  Case& add(std::string name, const Split& split, int n, int k, Case::Procedure procedure = once,
            const Placement& placement = {}) {
    const auto experts = static_cast<int>(split.ends.size());
    const std::vector<Fill> values(grouping_.fp8() ? 4 : 2, fills::integers);
    cases.push_back({.name = std::move(name),
                     .shape = {experts, 1, split.rows, weight_rows(n), k},
                     .fills = values,
                     .layouts = layouts(placement),
                     .procedure = procedure,
                     .other_fills = values,
                     .indices = {split.ends}});
    return cases.back();
  }

  /// Adds a case of random numbers that the job routes, as it does a timed shape.
  void add_routed(std::string name, Shape shape, Case::Procedure procedure) {
    shape[3] = weight_rows(shape[3]);
    cases.push_back({std::move(name), std::move(shape), {}, layouts({}), procedure});
  }

  std::vector<Case> cases;

 private:
  [[nodiscard]] std::vector<Layout> layouts(const Placement& placement) const {
    const auto& [a, b, c, ends, a_scale_by_row] = placement;
    if (!grouping_.fp8()) return {a, b, ends, c};
    const auto scales = [](Layout layout, bool transposed) {
      layout.gap = min<std::int64_t>(layout.gap, aligned.gap);  // They need no giant strides.
      layout.transposed = transposed;
      return layout;
    };
    return {a, b, scales(a, a_scale_by_row), scales(b, false), ends, c};
  }

  Grouping grouping_;
};

/// Returns `experts` sizes from 0 to 2, of which two in three are 0, and whose last is not.
std::vector<int> sparse_sizes(int experts) {
  std::vector<int> sizes(experts);
  for (int i = 0; i < experts; i += 3) sizes[experts - 1 - i] = 1 + i % 2;
  return sizes;
}

/// These are about the scheduler, so N and K are small.
void add_routings(GroupedCases& list) {
  constexpr int most = std::numeric_limits<int>::max();
  constexpr int least = std::numeric_limits<int>::min();
  const auto add = [&](const char* name, const Split& split) {
    list.add(name, split, 24, 40, every_variant);
  };
  add("empty groups", of_sizes({0, 0, 5, 0, 0, 0, 19, 1, 0}));
  add("one expert has every row", of_sizes({0, 0, 37, 0}));
  add("one expert", of_sizes({21}));
  add("every group is empty", of_sizes({0, 0, 0}, 11));
  add("no experts", of_sizes({}, 11));
  add("rows past the last group", of_sizes({3, 9, 0}, 45));
  add("ends that fall", {30, {12, 5, 17, 17, 2}});
  add("ends that are negative", {30, {-1, least, 7, -9, 30}});
  add("ends that pass the matrix", {30, {9, 31, most, least, 20}});
  add("ends that pass the matrix", {30, {most, most}});
  // The scheduler takes 32 experts at a time, and the largest end so far passes from one lot on.
  std::vector<int> fallen(70);
  fallen[30] = 9;
  fallen[33] = 4;
  fallen[66] = 12;
  add("ends that fall across 32 experts", {14, fallen});
  for (const int experts : {33, 32, 65, 64, 300}) {
    add("many experts", of_sizes(sparse_sizes(experts)));
  }
}

void add_sizes(GroupedCases& list, const Tiling& tiling) {
  const auto [block_m, block_n, block_k, stages, cluster] = tiling;
  // A kernel may have a mainloop for each multiple of 8 rows. Each size here ends at another place
  // in its last 8.
  std::vector<int> sizes;
  for (int eighths = 1; eighths <= 25; ++eighths) sizes.push_back(8 * eighths - eighths % 8);
  list.add("a group of each width", of_sizes(sizes), 8, 24);
  sizes.clear();
  for (int size = 1; size <= 400; ++size) sizes.push_back(size * 37 % 401);
  list.add("a group of each size to 400", of_sizes(sizes), block_n + 8, 328, every_variant);
  list.add("more than 16 tiles of rows", of_sizes({3, 17 * 192 + 5}), 8, 16);
  list.add("more than 16 tiles of rows, and several across", of_sizes({7, 35 * 192 + 5, 1, 4100}),
           2 * block_n + 40, 136, every_variant);
  list.add("a group of several tiles", of_sizes({1, 203, 2}), 136, 16, every_variant);

  const Split ragged = of_sizes({9, 0, 26}, 2);
  for (const int n : {block_n + 1, 1, 7, 63, 64, 65, 127, 128, 129, 255, 256, 257, 520}) {
    list.add("N around the tile", ragged, n, 24, every_variant);
  }
  for (const int k : {9, 1, 7, 8}) list.add("short K", ragged, 40, k, every_variant);
  for (int tiles = 2 * stages + 1; tiles > 0; --tiles) {
    list.add("K around the stages", ragged, 8, tiles * block_k + tiles % 3 - 1, every_variant);
  }
  list.add("long K", of_sizes({130, 3, 0, 61}), 136, 8200, every_variant);
  list.add("K = 0", ragged, 67, 0, every_variant);
  list.add("K = 0 in a graph", ragged, 64, 0, graph);
  list.add("M = 0", {0, {0, 5}}, 64, 64, no_launch);
  list.add("N = 0", ragged, 0, 64, no_launch);
}

void add_placements(GroupedCases& list, const Grouping& grouping) {
  const Split split = of_sizes({5, 0, 18}, 3);
  const auto add = [&](std::string name, const Placement& placement) {
    list.add(std::move(name), split, 48, 144, every_variant, placement);
  };
  list.add("packed odd sizes", split, 67, 131, every_variant, {{}, {}, {}});
  add("rows between the experts' weights", {.b = {.extra_rows = 3 * 5}});
  add("the ends moved one element", {.ends = {.offset = 1}});
  if (grouping.fp8()) add("A's scales row by row", {.a_scale_by_row = true});

  constexpr std::array<std::pair<const char*, Layout Placement::*>, 3> operands{
      {{"A", &Placement::a}, {"B", &Placement::b}, {"C", &Placement::c}}};
  for (const auto& [name, layout] : operands) {
    Placement placement;
    placement.*layout = {.offset = 1};
    add(fmt::format("{} moved one element", name), placement);
    placement.*layout = {.gap = 1};
    add(fmt::format("{} has an odd stride", name), placement);
    // The third row of A or C, or the second expert's weights, start past element 2³¹.
    const int rows_before = layout == &Placement::b ? list.weight_rows(8) : 2;
    placement.*layout = {.align_rows = true, .gap = (std::int64_t{1} << 31) / rows_before};
    list.add(fmt::format("offsets in {} pass 2^31", name), of_sizes({1, 2}), 8, 16, every_variant,
             placement);
  }
}

void add_procedures(GroupedCases& list, const Grouping& grouping) {
  const Split first = of_sizes({200, 0, 0, 31, 300, 0, 9, 60});
  const Indices second{ends_of({0, 1, 410, 0, 0, 17, 130, 0})};
  list.add("graph replay with another routing", first, 264, 392, graph).other_indices = second;
  list.add("two streams", first, 264, 2056, two_streams).other_indices = second;
  list.add("inputs still being written", of_sizes({9, 0, 70, 3}), 136, 520, after_writer);
  list.add("C overlaps A", of_sizes({30, 34}), 64, 64, overlapping);
  list.add_routed("same bits every run", {8, 2, 64, 136, 1024}, repeatedly);
  if (!grouping.gated()) list.add("cuBLAS, group by group", first, 264, 256, baseline);
}

void add_random(GroupedCases& list, std::uint64_t seed) {
  list.add_routed("more tiles than SMs", {40, 4, 700, 1000, 520}, every_variant);
  list.add_routed("more tiles than SMs, few rows", {150, 8, 12, 1000, 72}, every_variant);
  std::mt19937_64 random(seed);
  const auto size = [&](int bits) { return static_cast<int>(random() % (2U << random() % bits)); };
  for (int i = 0; i < 16; ++i) {
    const int experts = 2 + size(6);
    list.add_routed("random shape", {experts, 1 + size(1), 1 + size(9), 1 + size(9), 1 + size(10)},
                    once);
  }
}

}  // namespace

std::vector<Case> grouped_cases(const Grouping& grouping, const Tiling& tiling,
                                std::uint64_t seed) {
  GroupedCases list(grouping);
  add_routings(list);
  add_sizes(list, tiling);
  add_placements(list, grouping);
  add_procedures(list, grouping);
  add_random(list, seed);
  return list.cases;
}

}  // namespace ladder
