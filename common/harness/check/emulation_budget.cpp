#include "common/harness/check/emulation_budget.hpp"

#include <algorithm>
#include <utility>

namespace ladder {
namespace {

constexpr double flops_a_byte = 16;      // The harness fills, hashes and compares each byte.
constexpr double flops_an_element = 16;  // A row kernel loads, converts and stores each element.

}  // namespace

double in_whole_tiles(int size, int tile) {
  return static_cast<double>(round_up(std::int64_t{size}, std::max(tile, 1)));
}

double row_kernel_flops(int rows, int cols, const Tiling& tiling) {
  constexpr int least_row = 2048;
  return flops_an_element * in_whole_tiles(rows, tiling.block_m) * in_whole_tiles(cols, least_row);
}

double emulation_cost(const Job& job, const Tiling& tiling, const Shape& shape) {
  // The harness fills every operand, even the parts that the job leaves unread.
  return job.emulated_flops(shape, tiling) + flops_a_byte * job.Job::bytes(shape);
}

Shape shrunk_to(double limit, const Job& job, const Tiling& tiling, Shape shape) {
  while (emulation_cost(job, tiling, shape) > limit) {
    Shape smaller = job.smaller(shape);
    if (smaller == shape) break;
    shape = std::move(smaller);
  }
  return shape;
}

}  // namespace ladder
