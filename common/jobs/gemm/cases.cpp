#include <fmt/core.h>

#include <array>
#include <random>
#include <set>

#include "common/jobs/gemm/job.hpp"

namespace ladder {
namespace {

using enum Case::Procedure;

using namespace fills;

/// Rows that start on 16 bytes whatever their length, with poison between them: every chapter
/// must take these, so odd sizes reach the kernels that refuse odd strides too.
constexpr Layout padded{.align_rows = true, .gap = 8};
const std::vector<Layout> all_padded(3, padded);

constexpr std::array operand_names{"A", "B", "C"};

std::set<int> around(std::initializer_list<int> sizes) {
  std::set<int> result{1};
  for (const int size : sizes) result.insert({size - 1, size, size + 1});
  return result;
}

void add_edges(std::vector<Case>& cases, const Tiling& tiling) {
  const auto [block_m, block_n, block_k, stages, cluster] = tiling;
  const int ragged_m = block_m + 3;
  const int ragged_n = block_n + 5;
  const int ragged_k = block_k * stages + 9;
  const auto add = [&](const char* name, const Shape& shape, Case::Procedure procedure = once) {
    cases.push_back({name, shape, {integers, integers}, all_padded, procedure});
  };
  for (const int m : around({block_m, block_m * std::max(cluster, 2)})) {
    for (const int n : around({block_n, block_n * std::max(cluster, 2)})) {
      add("M and N around the tile", {m, n, ragged_k});
    }
  }
  for (int tiles = 1; tiles <= 2 * stages + 1; ++tiles) {
    for (const int k : {tiles * block_k - 1, tiles * block_k, tiles * block_k + 1}) {
      add("K around the stages", {ragged_m, ragged_n, k});
    }
  }
  for (const int k : {1, 7, 8, 9}) add("short K", {ragged_m, ragged_n, k}, every_variant);
  for (int m = 7; m < 272; m += 16) add("few rows", {m, 203, 1099}, every_variant);
  add("whole tiles", {512, 768, 512}, every_variant);
  add("more tiles than SMs, short K", {2501, 4003, 72}, every_variant);
  add("more tiles than SMs", {2501, 4003, 601}, every_variant);
  add("few rows, many tiles", {33, 40003, 520}, every_variant);
}

void add_layouts(std::vector<Case>& cases) {
  const auto add = [&](std::string name, const Shape& shape, const std::vector<Layout>& layouts) {
    cases.push_back({std::move(name), shape, {integers, integers}, layouts, every_variant});
  };
  add("packed odd sizes", {1, 1, 1}, {});
  add("packed odd sizes", {131, 259, 67}, {});
  add("packed odd N", {9, 1001, 256}, {});
  for (std::size_t i = 0; i < operand_names.size(); ++i) {
    std::vector<Layout> layouts(operand_names.size());
    layouts[i] = {.offset = 1};
    add(fmt::format("{} moved one element", operand_names[i]), {136, 264, 136}, layouts);
    layouts[i] = {.gap = 1};
    add(fmt::format("{} has an odd stride", operand_names[i]), {136, 264, 136}, layouts);
    layouts.assign(operand_names.size(), padded);
    layouts[i].gap = std::int64_t{1} << 30;
    cases.push_back({fmt::format("offsets in {} pass 2^31", operand_names[i]),
                     {3, 3, 3},
                     {integers, integers},
                     layouts});
  }
}

void add_random(std::vector<Case>& cases, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto size = [&] { return static_cast<int>(random() % (2U << random() % 10)) + 1; };
  for (int i = 0; i < 24; ++i) {
    cases.push_back({"random shape", {size(), size(), size()}, {normal, normal}, all_padded});
  }
}

/// A workspace is optional, and a kernel must do without one that it cannot use. The shapes are of
/// the two kinds that gain from one: unaligned rows, which it can repack, and a long K to split.
void add_workspaces(std::vector<Case>& cases) {
  using enum Case::Workspace;
  const auto add = [&](const char* name, Case::Workspace workspace,
                       Case::Procedure procedure = once) {
    for (const Shape& shape : {Shape{515, 1029, 1027}, Shape{136, 136, 16384}}) {
      cases.push_back({name, shape, {integers, integers}, {}, procedure});
      cases.back().workspace = workspace;
    }
  };
  cases.push_back({.name = "no workspace", .shape = {40, 72, 521}, .workspace = none});
  add("no workspace", none);
  add("a workspace", whole);
  add("a workspace in a graph", whole, graph);
  add("a workspace, and inputs still being written", whole, after_writer);
  add("a workspace that is too small", too_small);
  add("a misaligned workspace", misaligned);
  add("a workspace that overlaps an input", overlapping_input);
}

/// Kinds of fault that users of public kernels have reported.
void add_hard_cases(std::vector<Case>& cases, ElementType type) {
  const std::vector<Fill> all_ones{ones, ones};
  cases.insert(cases.end(),
               {{"K's tail after a full pipeline", {129, 136, 264}, all_ones},
                {"fewer K tiles than stages", {256, 256, 8}, all_ones},
                {"NaN in A's other rows",
                 {16, 16, 40},
                 {{Fill::Kind::first_row, 1}, ones},
                 {},
                 every_variant},
                {"odd tile count in a cluster", {384, 384, 256}, all_ones},
                {"M = 0", {0, 64, 64}, {}, {}, no_launch},
                {"N = 0", {64, 0, 64}, {}, {}, no_launch},
                {"K = 0", {65, 67, 0}, all_ones, all_padded, every_variant},
                {"K = 0 in a graph", {64, 64, 0}, all_ones, {}, graph},
                {"C overlaps A", {64, 64, 64}, {}, {}, overlapping},
                {"graph replay", {128, 128, 128}, all_ones, {}, graph, {twos, ones}},
                {"graph replay, long K", {24, 256, 4096}, {}, {}, graph},
                {"same bits every run", {256, 256, 4096}, {}, {}, repeatedly},
                {"two streams", {64, 64, 16384}, all_ones, {}, two_streams, {twos, ones}},
                {"inputs still being written", {16, 512, 1024}, {}, {}, after_writer},
                {"inputs still being written", {1024, 2304, 128}, {}, {}, after_writer},
                {"more than 65535 tiles down", {8388481, 8, 8}, all_ones},
                {"more than 65535 tiles across", {8, 8388481, 8}, all_ones, all_padded},
                {"C passes 2^31 elements", {46344, 46344, 8}, {integers, integers}}});
  if (type == ElementType::fp32) {
    // TF32 keeps 10 bits of a fraction, and would give 256 instead of 256.0625.
    const std::vector<Fill> fills{{Fill::Kind::constant, 1 + 0x1p-12F}, ones};
    cases.push_back({"no TF32", {256, 256, 256}, fills});
    cases.push_back({"no TF32 in the baseline", {256, 256, 256}, fills, {}, baseline});
  }
}

}  // namespace

std::vector<Case> gemm_cases(ElementType type, const Tiling& tiling, std::uint64_t seed) {
  std::vector<Case> cases;
  add_edges(cases, tiling);
  add_layouts(cases);
  add_random(cases, seed);
  add_hard_cases(cases, type);
  if (type != ElementType::fp32) add_workspaces(cases);
  return cases;
}

}  // namespace ladder
