/// @file
/// Adding a bias, as a Job. This is a .cu file because its reference runs where the operands are.

#include "common/harness/check/emulation_budget.hpp"
#include "common/harness/data/parallel.cuh"
#include "common/harness/gpu/bandwidth_kernels.hpp"
#include "common/jobs/add_bias/binding.hpp"

namespace ladder {
namespace {

/// The reference, in fp64. `for_each` runs on the GPU, or on the host for the emulator.
void add_in_fp64(Place place, const View& x, const View& bias, const View& y) {
  for_each(place, y.count(), [=] __host__ __device__(std::int64_t index) {
    const Position at = y.position(index);
    y.set(at, static_cast<float>(double{x.get(at)} + bias.get({0, at.col})));
  });
}

/// The baseline copies x to y, which moves as many bytes as the operation must.
Status copy_x(const Call& call, const Context& context) {
  const View& x = call.inputs[0];
  return copy_bytes({static_cast<const std::byte*>(x.data), x.count() * sizeof(float)},
                    static_cast<std::byte*>(call.outputs[0].data), context);
}

/// The cases of `--check`. A Case is a name, a shape, fills, layouts and a procedure.
std::vector<Case> add_bias_cases(const Tiling& tiling) {
  using enum Case::Procedure;
  return {{"whole tiles", {3 * tiling.block_m, 2 * tiling.block_n}},
          {"a partial tile", {3, tiling.block_n + 1}},
          {"odd strides", {5, 7}, {}, {{.gap = 1}, {}, {.gap = 3}}},
          {"no rows", {0, 8}, {}, {}, no_launch},
          {"y overlaps x", {16, 256}, {}, {}, overlapping},
          {"graph replay", {16, 256}, {}, {}, graph}};
}

class AddBiasJob : public Job {
 public:
  std::string_view operation() const override { return "add_bias"; }
  ElementType type() const override { return ElementType::fp32; }
  std::string_view shape_pattern() const override { return "ROWSxCOLS"; }
  Shape default_shape() const override { return {8192, 4096}; }
  std::map<std::string, std::vector<Shape>> suites() const override {
    return {{"large", {default_shape(), {16384, 7168}}}};
  }

  std::vector<OperandSpec> inputs(const Shape& shape) const override {
    return {{"x", type(), shape[0], shape[1]}, {"the bias", type(), 1, shape[1]}};
  }
  std::vector<OperandSpec> outputs(const Shape& shape) const override {
    return {{"y", type(), shape[0], shape[1]}};
  }
  double flops(const Shape& shape) const override { return 1.0 * shape[0] * shape[1]; }
  double emulated_flops(const Shape& shape, const Tiling& tiling) const override {
    return row_kernel_flops(shape[0], shape[1], tiling);
  }

  void reference(Place place, const Call& call) const override {
    add_in_fp64(place, call.inputs[0], call.inputs[1], call.outputs[0]);
  }
  Tolerance tolerance(const Shape&, std::size_t, bool) const override {
    return {};  // One addition is rounded once, so the result must be exact.
  }
  std::vector<Case> sweep(const Tiling& tiling, std::uint64_t) const override {
    return add_bias_cases(tiling);
  }

  Kernel baseline() const override { return {"a copy", copy_x}; }
  bool baseline_computes() const override { return false; }
};

}  // namespace

const Job& add_bias_job() {
  static const AddBiasJob job;
  return job;
}

}  // namespace ladder
