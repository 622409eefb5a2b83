#include <cfloat>

#include "common/harness/data/parallel.cuh"
#include "common/jobs/quantize/job.hpp"

namespace ladder {

void quantize_reference(Place place, const Call& call, int block_rows) {
  const View x = call.inputs[0];
  const View values = call.outputs[0];
  const View scales = call.outputs[1];
  for_each(place, scales.count(), [=] __host__ __device__(std::int64_t index) {
    const Position at = scales.position(index);
    const Position block = block_rows == 1 ? Position{at.col, at.row} : at;
    const Position corner{block.row * block_rows, block.col * scale_block};
    const auto to = values.as<float>().from(corner.row, corner.col);
    const int cols = min(to.cols, scale_block);
    const int count = min(to.rows, block_rows) * cols;
    const auto element = [&](int i) -> double {
      return x.get({corner.row + i / cols, corner.col + i % cols});
    };

    double largest = 0;
    for (int i = 0; i < count; ++i) largest = fmax(largest, fabs(element(i)));
    const double scale = fmax(fmin(largest, double{FLT_MAX}) / e4m3_max, double{FLT_MIN});
    scales.set(at, static_cast<float>(scale));
    for (int i = 0; i < count; ++i) {
      // An infinity becomes NaN, and the rest of its block 0.
      to(i / cols, i % cols) =
          static_cast<float>(std::isinf(largest) ? element(i) * 0 : element(i) / scale);
    }
  });
}

}  // namespace ladder
