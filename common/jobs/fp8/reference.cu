#include "common/jobs/fp8/job.hpp"
#include "common/jobs/gemm/sum_products.cuh"

namespace ladder {
namespace {

/// An operand and its scales, each read with its row first whichever way it is stored.
struct Scaled {
  View values;
  View scales;
  bool values_transposed;
  bool scales_transposed;
  int block_rows;

  __host__ __device__ double operator()(int row, int k) const {
    const Position block{row / block_rows, k / scale_block};
    const std::uint8_t code =
        values_transposed ? values.as<std::uint8_t>()(k, row) : values.as<std::uint8_t>()(row, k);
    const float scale = scales_transposed ? scales.as<float>()(block.col, block.row)
                                          : scales.as<float>()(block.row, block.col);
    return double{fp8_format(values.type).decode(code)} * scale;
  }
};

struct ScaledTerms {
  Scaled left;
  Scaled right;
};

}  // namespace

void fp8_reference(Place place, const Call& call, bool column_major) {
  const std::vector<View>& in = call.inputs;
  const ScaledTerms terms{{in[0], in[2], column_major, true, 1},
                          {in[1], in[3], column_major, column_major, scale_block}};
  sum_products(place, terms, column_major ? in[0].rows : in[0].cols, call.outputs[0].as<float>());
}

void transpose(Place place, const View& source, const View& target) {
  for_each(place, target.count(), [=] __host__ __device__(std::int64_t index) {
    const Position at = target.position(index);
    target.set(at, source.get({at.col, at.row}));
  });
}

}  // namespace ladder
