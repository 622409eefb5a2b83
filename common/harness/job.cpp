#include "common/harness/job.hpp"

#include <algorithm>

namespace ladder {

double Job::bytes(const Shape& shape) const {
  double total = 0;
  for (const auto& specs : {inputs(shape), outputs(shape)}) {
    for (const OperandSpec& spec : specs) {
      if (!spec.for_baseline) total += 1.0 * spec.rows * spec.cols * size_of(spec.type);
    }
  }
  return total;
}

Shape Job::smaller(Shape shape) const {
  int& largest = *std::ranges::max_element(shape);
  if (largest > 32) {
    largest = round_up(largest / 2, 16);  // Rows stay aligned.
  } else if (largest > 1) {
    largest /= 2;
  }
  return shape;
}

}  // namespace ladder
