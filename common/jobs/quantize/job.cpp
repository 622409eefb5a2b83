#include "common/jobs/quantize/job.hpp"

#include <array>
#include <cmath>

#include "common/harness/check/emulation_budget.hpp"
#include "common/harness/gpu/bandwidth_kernels.hpp"

namespace ladder {
namespace {

class QuantizeJob : public Job {
 public:
  explicit QuantizeJob(int block_rows) : block_rows_(block_rows) {}

  [[nodiscard]] std::string_view operation() const override { return "quantize"; }
  [[nodiscard]] ElementType type() const override { return ElementType::e4m3fn; }
  [[nodiscard]] std::string_view shape_pattern() const override { return "ROWSxCOLS"; }
  [[nodiscard]] Shape default_shape() const override { return {16384, 7168}; }
  [[nodiscard]] std::map<std::string, std::vector<Shape>> suites() const override {
    return {{"large", {{8192, 4096}, default_shape()}}};
  }

  [[nodiscard]] std::vector<OperandSpec> inputs(const Shape& shape) const override {
    return {{"x", ElementType::bf16, shape[0], shape[1]}};
  }

  [[nodiscard]] std::vector<OperandSpec> outputs(const Shape& shape) const override {
    const int down = ceil_div(shape[0], block_rows_);
    const int across = ceil_div(shape[1], scale_block);
    return {{"the values", ElementType::e4m3fn, shape[0], shape[1]},
            block_rows_ == 1 ? OperandSpec{"the scales", ElementType::fp32, across, down}
                             : OperandSpec{"the scales", ElementType::fp32, down, across}};
  }

  [[nodiscard]] double flops(const Shape& shape) const override {
    return 2.0 * shape[0] * shape[1];
  }

  [[nodiscard]] double emulated_flops(const Shape& shape, const Tiling& tiling) const override {
    return row_kernel_flops(shape[0], shape[1], tiling);
  }

  void reference(Place place, const Call& call) const override {
    quantize_reference(place, call, block_rows_);
  }

  /// A value is within half an e4m3 step (ulp) of the exact quotient, and a scale within two fp32
  /// roundings.
  [[nodiscard]] Tolerance tolerance(const Shape& /*shape*/, std::size_t output,
                                    bool /*simple*/) const override {
    const double roundings = 4 * unit_roundoff(ElementType::fp32);
    return output == 0 ? Tolerance{unit_roundoff(ElementType::e4m3fn) + roundings, 0x1p-10}
                       : Tolerance{roundings, 0};
  }

  /// Only the baseline uses the workspace. It copies half as many bytes as the job moves, because a
  /// copy both reads and writes each byte.
  [[nodiscard]] std::size_t workspace_bytes(const Shape& shape) const override {
    return static_cast<std::size_t>(bytes(shape) / 2) / allocation_alignment * allocation_alignment;
  }

  [[nodiscard]] Kernel baseline() const override {
    return {"a copy", [](const Call& call, const Context& context) {
              const std::size_t count =
                  min<std::size_t>(call.workspace.size(), call.inputs[0].count() * sizeof(bf16));
              return copy_bytes({static_cast<const std::byte*>(call.inputs[0].data), count},
                                call.workspace.data(), context);
            }};
  }
  [[nodiscard]] bool baseline_computes() const override { return false; }

  [[nodiscard]] std::vector<Case> sweep(const Tiling& /*tiling*/,
                                        std::uint64_t /*seed*/) const override {
    using enum Case::Procedure;
    using enum Fill::Kind;
    const Layout padded{.align_rows = true, .gap = 16};
    std::vector<Case> cases{{"zeros and one 1", {256, 256}, {{corner, 1}}},
                            {"tiny values", {256, 256}, {{constant, 1e-37F}}},
                            {"subnormal values", {256, 256}, {{constant, 1e-39F}}},
                            {"huge values", {256, 256}, {{constant, -3e38F}}},
                            {"an infinity", {256, 256}, {{corner, INFINITY}}},
                            {"NaN in the other rows", {130, 256}, {{first_row, 3}}},
                            {"x moved one element", {130, 256}, {}, {{.offset = 1}}},
                            {"the values moved one element", {130, 256}, {}, {{}, {.offset = 1}}},
                            {"no rows", {0, 128}, {}, {}, no_launch},
                            {"no columns", {128, 0}, {}, {}, no_launch},
                            {"the values overlap x", {128, 128}, {}, {}, overlapping},
                            {"graph replay", {256, 256}, {}, {}, graph},
                            {"two streams", {256, 1024}, {}, {}, two_streams},
                            {"offsets pass 2^31", {524289, 4096}}};
    for (const int rows : {1, 63, 64, 65, 127, 128, 129, 300}) {
      for (const int cols : {1, 7, 127, 128, 129, 1000}) {
        cases.push_back({"partial blocks", {rows, cols}});
        cases.push_back({"partial blocks, padded", {rows, cols}, {}, {padded, padded, padded}});
      }
    }
    return cases;
  }

 private:
  int block_rows_;
};

}  // namespace

const Job& quantize_job(int block_rows) {
  static const std::array jobs{QuantizeJob(1), QuantizeJob(scale_block)};
  if (block_rows != 1 && block_rows != scale_block) {
    throw std::invalid_argument("a quantiser's blocks have 1 or 128 rows");
  }
  return jobs[block_rows == 1 ? 0 : 1];
}

}  // namespace ladder
