#include "common/jobs/norm_gemm/job.hpp"

#include <array>

#include "common/core/number_types.hpp"
#include "common/jobs/fp8/job.hpp"
#include "common/jobs/gemm/job.hpp"
#include "common/jobs/norm/job.hpp"

namespace ladder {
namespace {

const Job& first_step() { return norm_job(ElementType::bf16, NormOutput::fp8); }
const Job& second_step() { return k_major_fp8_job(); }

Shape norm_shape(const Shape& shape) { return {shape[0], shape[2]}; }

/// The product's part of a call: the norm's FP8 outputs and B as inputs, and `c` as the output.
Call product_of(const Call& call, const View& c) {
  return {{call.outputs[2], call.inputs[3], call.outputs[3], call.inputs[4]}, {c}};
}

class NormGemmJob : public Job {
 public:
  NormGemmJob(Kernel unfused, std::vector<Kernel> parts)
      : unfused_(std::move(unfused)), parts_(std::move(parts)) {}

  [[nodiscard]] std::string_view operation() const override { return "norm_gemm"; }
  [[nodiscard]] ElementType type() const override { return ElementType::e4m3fn; }
  [[nodiscard]] std::string_view shape_pattern() const override { return "MxNxK"; }
  [[nodiscard]] Shape default_shape() const override { return {8192, 6144, 4096}; }
  [[nodiscard]] std::map<std::string, std::vector<Shape>> suites() const override {
    return {{"qkv", {{16, 6144, 4096}, {128, 6144, 4096}, {2048, 6144, 4096}, default_shape()}}};
  }

  [[nodiscard]] std::vector<OperandSpec> inputs(const Shape& shape) const override {
    std::vector<OperandSpec> specs = first_step().inputs(norm_shape(shape));
    const std::vector<OperandSpec> product = second_step().inputs(shape);
    specs.insert(specs.end(), {product[1], product[3]});
    return specs;
  }

  [[nodiscard]] std::vector<OperandSpec> outputs(const Shape& shape) const override {
    const std::vector<OperandSpec> norm = first_step().outputs(norm_shape(shape));
    return {second_step().outputs(shape)[0], norm[1], norm[0], norm[2]};
  }

  [[nodiscard]] double flops(const Shape& shape) const override {
    return second_step().flops(shape);
  }

  [[nodiscard]] double emulated_flops(const Shape& shape, const Tiling& tiling) const override {
    return gemm_emulated_flops(shape, tiling);
  }

  [[nodiscard]] std::size_t workspace_bytes(const Shape& shape) const override {
    return sizeof(bf16) * shape[0] * shape[2];
  }

  void reference(Place place, const Call& call) const override {
    first_step().reference(place, norm_of(call));
  }

  void second_reference(Place place, const Call& call,
                        const std::vector<View>& expected) const override {
    second_step().reference(place, product_of(call, expected[0]));
  }

  [[nodiscard]] Tolerance tolerance(const Shape& shape, std::size_t output,
                                    bool /*simple*/) const override {
    if (output == 0) return second_step().tolerance(shape, 0, false);
    constexpr std::array<std::size_t, 4> in_first_step{0, 1, 0, 2};
    return first_step().tolerance(norm_shape(shape), in_first_step[output], false);
  }

  [[nodiscard]] Kernel baseline() const override {
    return {"the unfused kernels and cuBLASLt",
            [this, library = second_step().baseline()](const Call& call, const Context& context) {
              const Call product = product_of(call, call.outputs[0]);
              // A refusal must come before anything is written.
              if (!cublaslt_takes_fp8(product)) return library.launch(product, context);
              const Status status = unfused_.launch(call, context);
              return status.ok() ? library.launch(product, context) : status;
            }};
  }
  [[nodiscard]] std::vector<Kernel> parts() const override { return parts_; }

  [[nodiscard]] std::vector<Case> sweep(const Tiling& /*tiling*/,
                                        std::uint64_t /*seed*/) const override {
    using enum Case::Procedure;
    std::vector<Case> cases{{"no rows", {0, 128, 128}, {}, {}, no_launch},
                            {"no columns in C", {4, 0, 128}},
                            {"K is 0", {4, 128, 0}},
                            {"C overlaps an input", {128, 128, 128}, {}, {}, overlapping},
                            {"in place", {20, 72, 256}, {}, {}, in_place},
                            {"graph replay", {64, 256, 512}, {}, {}, graph},
                            {"two streams", {64, 256, 1024}, {}, {}, two_streams},
                            {"a layer", {300, 1536, 7168}}};
    for (const int m : {1, 17, 129}) {
      for (const auto& [n, k] : {std::pair{8, 46}, {130, 128}, {64, 272}, {200, 1001}}) {
        cases.push_back({"sizes", {m, n, k}});
      }
    }
    constexpr int operands = 9;
    for (int moved = 0; moved < operands; ++moved) {
      std::vector<Layout> layouts(operands);
      layouts[moved].offset = 1;
      cases.push_back({"one pointer moved by an element", {5, 24, 256}, {}, layouts});
    }
    return cases;
  }

 private:
  Kernel unfused_;
  std::vector<Kernel> parts_;
};

}  // namespace

Call norm_of(const Call& chain) {
  return {chain.inputs, {chain.outputs[2], chain.outputs[1], chain.outputs[3]}};
}

std::unique_ptr<Job> make_norm_gemm_job(const Kernel& unfused, std::vector<Kernel> parts) {
  return std::make_unique<NormGemmJob>(unfused, std::move(parts));
}

}  // namespace ladder
