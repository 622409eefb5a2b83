/// @file
/// Prints the answers of the emulator's counters and of the index functions to many questions, for
/// test_numbers.py to put to the site's JavaScript. A line is a name, a question and its answer.

#include <climits>
#include <cstdio>
#include <random>

#include "common/emulator/counters/resources.hpp"
#include "common/emulator/counters/traffic.hpp"
#include "common/tile/pipeline_state.hpp"
#include "common/tile/tile_order.hpp"

namespace ladder::emulator {
namespace {

void print(const char* name, const std::vector<std::int64_t>& values) {
  std::printf("%s", name);
  for (const std::int64_t value : values) std::printf(" %lld", static_cast<long long>(value));
  std::printf("\n");
}

int between(int least, int most) {
  static std::mt19937 generator;
  return std::uniform_int_distribution(least, most)(generator);
}

/// Returns what the emulator counts for a warp that runs a single instruction, `request(warp)`.
template <typename Request>
Counts counts_of(const Request& request) {
  Launch launch{};
  launch.counting = true;
  Cluster cluster;
  cluster.launch = &launch;
  Block block{};
  block.cluster = &cluster;
  Routine routine;
  routine.code.emplace_back().routine = &routine;
  routine.counts.emplace_back();
  Warp warp;
  warp.block = &block;
  warp.here.instruction = routine.code.data();
  request(warp);
  return routine.counts.front();
}

/// Prints a load's width and addresses, and then its sectors in global memory, its wavefronts and
/// bank conflicts in shared memory, and its wavefronts as an `ldmatrix`.
template <typename Index>
void print_load(int bytes, const Index& index_of) {
  std::vector<std::int64_t> row{bytes};
  Region region;
  Places places{};
  for (const int lane : each(all_lanes)) {
    row.push_back(std::int64_t{index_of(lane)} * bytes);
    places[lane] = {&region, static_cast<std::uint64_t>(row.back())};
  }
  const auto load = [&](Warp& warp) { count_request(warp, all_lanes, places, bytes, false); };
  const auto ldmatrix = [&](Warp& warp) { count_matrix_request(warp, all_lanes, places, false); };
  const Traffic global = counts_of(load).global_loads;
  region.kind = Region::Kind::shared;
  const Traffic shared = counts_of(load).shared_loads;
  const Traffic matrix = counts_of(ldmatrix).shared_loads;
  row.insert(row.end(), {static_cast<int>(global.cost), static_cast<int>(shared.cost),
                         static_cast<int>(shared.excess), static_cast<int>(matrix.cost)});
  print("load", row);
}

void print_loads() {
  for (const int bytes : {4, 8, 16}) {
    for (int stride = 0; stride <= 66; ++stride) {
      for (const int offset : {0, 1, 7})
        print_load(bytes, [&](int lane) { return offset + stride * lane; });
    }
    for (int round = 0; round < 200; ++round) {
      PerLane<int> indices;
      for (int& index : indices) index = between(0, round * 3);
      // Lanes whose numbers differ only in these bits read the same address.
      const int ignored = round % 5;
      print_load(bytes, [&](int lane) { return indices[lane & ~ignored]; });
    }
  }
}

void print_occupancies() {
  for (int round = 0; round < 2000; ++round) {
    const int threads = between(1, 1024 >> round % 4);
    const int registers = between(1, 255 >> round % 3);
    const int shared_bytes = between(0, 227 >> round % 7) << 10;
    print("occupancy", {threads, registers, shared_bytes,
                        occupancy_of(Kernel{}, registers, threads, shared_bytes).blocks});
  }
}

void print_tiles() {
  for (int round = 0; round < 1000; ++round) {
    const auto size = [&] { return round == 0 ? INT_MAX : between(1, INT_MAX >> between(0, 30)); };
    const Matrix<float> c{nullptr, size(), size(), INT_MAX};
    const int tile_m = 32 << round % 3;
    const int tile_n = 32 * (1 + round % 8);
    const std::int64_t tiles = tile_count(c, tile_m, tile_n);
    const int index = between(0, static_cast<int>(std::min<std::int64_t>(tiles - 1, INT_MAX)));
    const Position corner = tile_corner(c, tile_m, tile_n, index);
    print("tiles", {c.rows, c.cols, tile_m, tile_n, corner.row, corner.col, tiles, index});
  }
}

void print_pipeline_states() {
  for (int stages = 1; stages <= 8; ++stages) {
    PipelineState state;
    for (int tile = 0; tile < 40; ++tile, state.advance(stages))
      print("pipeline", {tile, stages, state.stage, state.phase});
  }
}

}  // namespace
}  // namespace ladder::emulator

int main() {
  ladder::emulator::print_loads();
  ladder::emulator::print_occupancies();
  ladder::emulator::print_tiles();
  ladder::emulator::print_pipeline_states();
}
