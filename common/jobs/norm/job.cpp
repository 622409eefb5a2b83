#include "common/jobs/norm/job.hpp"

#include <mutex>
#include <tuple>

#include "common/harness/check/emulation_budget.hpp"
#include "common/jobs/quantize/job.hpp"

namespace ladder {
namespace {

class NormJob : public Job {
 public:
  NormJob(ElementType type, NormOutput output, bool rounds_sum)
      : type_(type), output_(output), rounds_sum_(rounds_sum) {}

  [[nodiscard]] std::string_view operation() const override { return "norm"; }
  [[nodiscard]] ElementType type() const override { return type_; }
  [[nodiscard]] std::string_view shape_pattern() const override { return "ROWSxHIDDEN"; }
  [[nodiscard]] Shape default_shape() const override { return {8192, 4096}; }

  [[nodiscard]] std::map<std::string, std::vector<Shape>> suites() const override {
    std::map<std::string, std::vector<Shape>> suites;
    // FlashInfer-Bench's fused_add_rmsnorm_h4096.
    for (const int rows : {1, 7, 15, 16, 34, 63, 64, 79, 170, 8804, 10827, 11832, 14418, 14509}) {
      suites["norm"].push_back({rows, 4096});
    }
    for (const int hidden : {128, 2880, 4097, 5120, 7168, 16384, 65536}) {
      suites["hidden-sizes"].push_back({8192, hidden});
    }
    return suites;
  }

  [[nodiscard]] std::vector<OperandSpec> inputs(const Shape& shape) const override {
    return {{"hidden", type_, shape[0], shape[1]},
            {"residual", type_, shape[0], shape[1]},
            {"the weight", type_, 1, shape[1]}};
  }

  [[nodiscard]] std::vector<OperandSpec> outputs(const Shape& shape) const override {
    const OperandSpec out{"the output", type_, shape[0], shape[1]};
    const OperandSpec sum{"the new residual", type_, shape[0], shape[1]};
    if (output_ == NormOutput::plain) return {out};
    if (output_ == NormOutput::serving) return {out, sum};
    const std::vector<OperandSpec> quantized = quantize_job(1).outputs(shape);
    return {quantized[0], sum, quantized[1]};
  }

  /// Each element costs five FLOPs: the add, the square and its accumulation, and two products.
  [[nodiscard]] double flops(const Shape& shape) const override {
    return 5.0 * shape[0] * shape[1];
  }

  [[nodiscard]] double emulated_flops(const Shape& shape, const Tiling& tiling) const override {
    return row_kernel_flops(shape[0], shape[1], tiling);
  }

  void reference(Place place, const Call& call) const override {
    norm_reference(place, call, output_);
  }

  /// One rounding to the output's type, and fp32's errors. The absolute term is half the gap
  /// between that type's smallest numbers, so it never hides a wrong result behind small weights.
  [[nodiscard]] Tolerance tolerance(const Shape& shape, std::size_t output,
                                    bool /*simple*/) const override {
    const ElementType type = outputs(shape)[output].type;
    const double fp32_errors = (64 + shape[1] / 1024.0) * unit_roundoff(ElementType::fp32);
    // A rounded sum errs once in the element, and once more in the mean of the squares.
    const int roundings = rounds_sum_ && output == 0 ? 3 : 1;
    return {roundings * unit_roundoff(type) + fp32_errors,
            traits_of(type).smallest / 2 * (1 + 16 * fp32_errors)};
  }

  [[nodiscard]] Kernel baseline() const override {
    return {"an elementwise add", [this](const Call& call, const Context& context) {
              return elementwise_add(call, output_, context);
            }};
  }
  [[nodiscard]] bool baseline_computes() const override { return false; }

  [[nodiscard]] std::vector<Case> sweep(const Tiling& /*tiling*/,
                                        std::uint64_t seed) const override {
    const Shape any = default_shape();
    return norm_cases(seed, static_cast<int>(inputs(any).size() + outputs(any).size()));
  }

 private:
  ElementType type_;
  NormOutput output_;
  bool rounds_sum_;
};

}  // namespace

const Job& norm_job(ElementType type, NormOutput output, bool rounds_sum) {
  // The baseline adds pairs of 16-bit values, and knows these two kinds.
  if (type != ElementType::fp16 && type != ElementType::bf16)
    throw unsupported_type("the norm", type);
  static std::mutex mutex;
  static std::map<std::tuple<ElementType, NormOutput, bool>, NormJob> jobs;
  const std::scoped_lock lock(mutex);
  return jobs.try_emplace({type, output, rounds_sum}, type, output, rounds_sum).first->second;
}

}  // namespace ladder
