/// @file
/// Copying a matrix, as a Job.

#include "common/harness/check/emulation_budget.hpp"
#include "common/harness/gpu/bandwidth_kernels.hpp"
#include "common/jobs/copy/binding.hpp"

namespace ladder {
namespace {

class CopyJob : public Job {
 public:
  [[nodiscard]] std::string_view operation() const override { return "copy"; }
  [[nodiscard]] ElementType type() const override { return ElementType::fp16; }
  [[nodiscard]] std::string_view shape_pattern() const override { return "ROWSxCOLS"; }
  [[nodiscard]] Shape default_shape() const override { return {8192, 8192}; }
  [[nodiscard]] std::map<std::string, std::vector<Shape>> suites() const override {
    return {{"large", {{4096, 4096}, default_shape()}}};
  }

  [[nodiscard]] std::vector<OperandSpec> inputs(const Shape& shape) const override {
    return {{"the source", type(), shape[0], shape[1]}};
  }
  [[nodiscard]] std::vector<OperandSpec> outputs(const Shape& shape) const override {
    return {{"the copy", type(), shape[0], shape[1]}};
  }

  /// A copy has no arithmetic, so the move of an element counts as its one operation.
  [[nodiscard]] double flops(const Shape& shape) const override {
    return 1.0 * shape[0] * shape[1];
  }
  [[nodiscard]] double emulated_flops(const Shape& shape, const Tiling& tiling) const override {
    return row_kernel_flops(shape[0], shape[1], tiling);
  }

  void reference(Place place, const Call& call) const override {
    copy_view(place, call.inputs[0], call.outputs[0]);
  }
  [[nodiscard]] Tolerance tolerance(const Shape& /*shape*/, std::size_t /*output*/,
                                    bool /*simple*/) const override {
    return {};
  }

  [[nodiscard]] Kernel baseline() const override {
    return {"a plain copy", [](const Call& call, const Context& context) {
              const View& from = call.inputs[0];
              return copy_bytes({static_cast<std::byte*>(from.data), from.count() * sizeof(fp16)},
                                static_cast<std::byte*>(call.outputs[0].data), context);
            }};
  }
  [[nodiscard]] bool baseline_computes() const override { return false; }

  [[nodiscard]] std::vector<Case> sweep(const Tiling& tiling,
                                        std::uint64_t /*seed*/) const override {
    using enum Case::Procedure;
    const Layout padded{.align_rows = true, .gap = 8};
    std::vector<Case> cases{{"packed odd sizes", {5, 7}},
                            {"the copy moved one element", {9, 64}, {}, {{}, {.offset = 1}}},
                            {"no rows", {0, 64}, {}, {}, no_launch},
                            {"the copy overlaps its source", {64, 64}, {}, {}, overlapping},
                            {"graph replay", {256, 256}, {}, {}, graph},
                            {"offsets pass 2^31", {524289, 4096}}};
    for (const int rows : {1, tiling.block_m, 2 * tiling.block_m + 1}) {
      for (const int cols : {1, tiling.block_k - 1, tiling.block_k, 3 * tiling.block_k + 9}) {
        cases.push_back({"sizes around the tile", {rows, cols}, {}, {padded, padded}});
      }
    }
    return cases;
  }
};

}  // namespace

const Job& copy_job() {
  static const CopyJob job;
  return job;
}

}  // namespace ladder
