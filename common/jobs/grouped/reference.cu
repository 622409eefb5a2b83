#include <optional>

#include "common/harness/data/parallel.cuh"
#include "common/jobs/fp8/job.hpp"
#include "common/jobs/grouped/job.hpp"

namespace ladder {

void grouped_reference(Place place, const Grouping& grouping, GroupedCall call) {
  const View c = call.c;
  for_each(place, c.count(),
           [=] __host__ __device__(std::int64_t index) { c.set(c.position(index), 0); });
  std::optional<Operand> transposed;
  if (grouping.fp8() && !call.a_scale_transposed()) {
    const View& plain = call.a_scale;
    transposed.emplace(place, OperandSpec{"", plain.type, plain.cols, plain.rows}, Layout{});
    transpose(place, plain, transposed->view());
    call.a_scale = transposed->view();
  }
  for (const Group& group : call.groups(place)) {
    grouping.one_group().reference(place, call.of(group));
  }
  synchronize(place);
}

void dequantize(Place place, const View& values, const View& scales, bool scales_transposed,
                int block_rows, const View& target) {
  for_each(place, target.count(), [=] __host__ __device__(std::int64_t index) {
    const Position at = target.position(index);
    const Position block{at.row / block_rows, at.col / scale_block};
    const float factor = scales.get(scales_transposed ? Position{block.col, block.row} : block);
    target.set(at, factor * values.get(at));
  });
}

}  // namespace ladder
