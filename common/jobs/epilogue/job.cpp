#include "common/jobs/epilogue/job.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>
#include <memory>

#include "common/core/device.hpp"
#include "common/harness/errors.hpp"
#include "common/jobs/fp8/job.hpp"
#include "common/jobs/gemm/cublas.hpp"

namespace ladder {
namespace {

/// Returns a power of two near 1/√K. A gated job multiplies its weights by this, as a model's
/// initialisation does. Gates are then about 1 in size, which is where the activations bend, and
/// the results stay within the range of fp16.
float weight_factor(int k) {
  const int log2_k = static_cast<int>(std::bit_width(static_cast<unsigned>(k) | 1U)) - 1;
  return std::ldexp(1.0F, -(log2_k / 2));
}

/// Returns how much of a gated job's workspace is for the M×N product before its gate. There is
/// room for it in fp32, which a step needs; the baseline keeps it in C's type.
double ungated_bytes(int m, int n) {
  return std::ceil(4.0 * m * n / allocation_alignment) * allocation_alignment;
}

class EpilogueJob : public Job {
 public:
  EpilogueJob(const Fusion& fusion, decltype(Kernel::launch) plain)
      : fusion_(fusion), product_(fusion.product()), plain_(std::move(plain)) {}

  [[nodiscard]] std::string_view operation() const override { return "epilogue"; }
  [[nodiscard]] ElementType type() const override { return product_.type(); }
  [[nodiscard]] std::string_view shape_pattern() const override { return "MxNxK"; }

  /// The gated FP8 shape is Llama-3.2-1B's. Its N stays a multiple of 256 as the emulator halves
  /// it.
  [[nodiscard]] Shape default_shape() const override {
    if (!fusion_.gated()) return {2048, 4096, 4096};
    return fusion_.fp8 ? Shape{2048, 16384, 2048} : Shape{2048, 28672, 4096};
  }

  [[nodiscard]] std::map<std::string, std::vector<Shape>> suites() const override {
    std::vector<Shape> swiglu;
    for (const int m : {16, 128, 512, 2048, 8192}) swiglu.push_back({m, 28672, 4096});
    // These are Llama-3.1-8B's o and down, which a residual follows, and Qwen2.5-7B's qkv, which
    // has a bias.
    std::vector<Shape> addends{{16, 4608, 3584}, {8192, 4608, 3584}};
    for (const int k : {4096, 14336}) {
      for (const int m : {1, 16, 128, 512, 2048}) addends.push_back({m, 4096, k});
    }
    return {{"swiglu", swiglu}, {"addends", addends}};
  }

  [[nodiscard]] std::vector<OperandSpec> inputs(const Shape& shape) const override {
    std::vector<OperandSpec> specs = product_.inputs(shape);
    if (fusion_.bias) specs.push_back({"the bias", fusion_.type, 1, shape[1]});
    if (fusion_.residual) {
      specs.insert(fusion_.residual_first() ? specs.begin() : specs.end(),
                   {"the residual", fusion_.type, shape[0], shape[1]});
    }
    return specs;
  }

  /// With a gate, an odd N gives operands that do not fit, which the launcher refuses by name.
  [[nodiscard]] std::vector<OperandSpec> outputs(const Shape& shape) const override {
    return {{"C", fusion_.type, shape[0], fusion_.gated() ? shape[1] / 2 : shape[1]}};
  }

  [[nodiscard]] double flops(const Shape& shape) const override { return product_.flops(shape); }

  [[nodiscard]] double emulated_flops(const Shape& shape, const Tiling& tiling) const override {
    return product_.emulated_flops(shape, tiling);
  }

  [[nodiscard]] std::size_t workspace_bytes(const Shape& shape) const override {
    const double ungated = fusion_.gated() ? ungated_bytes(shape[0], shape[1]) : 0;
    return product_.workspace_bytes(shape) + static_cast<std::size_t>(std::min(ungated, 0x1p62));
  }

  void prepare(Place place, const Call& call) const override {
    if (!fusion_.gated()) return;
    scale(place, call.inputs.back(), weight_factor(call.inputs[0].cols));  // B, or its scales.
  }

  void reference(Place place, const Call& call) const override {
    epilogue_reference(place, fusion_, call);
  }

  /// The result is rounded once, and no error is allowed for a rounding before the epilogue. What
  /// remains is the error of the product's own sums, as the epilogue passes it on.
  [[nodiscard]] Tolerance tolerance(const Shape& shape, std::size_t /*output*/,
                                    bool simple) const override {
    const double rounding = unit_roundoff(fusion_.type);
    // The activation's exponent is rounded in fp32, and fp16's smallest step is 2⁻²⁴.
    const Tolerance activation{rounding + 0x1p-17, 0x1p-24};
    if (simple) return fusion_.gated() ? activation : Tolerance{};

    const Tolerance whole = product_.tolerance(shape, 0, false);
    const double summing = whole.relative - unit_roundoff(product_.outputs(shape)[0].type);
    if (!fusion_.gated()) {
      constexpr double largest_addend = 16;  // The product may be this much larger than the result.
      return {rounding + summing, whole.absolute + largest_addend * (summing + 0x1p-23)};
    }
    // The gate's error is multiplied by the up value, and the up value's by the gate. Together they
    // reach 8 standard deviations, or 16 with random scales.
    const double factor = weight_factor(shape[2]);
    const double partners = (fusion_.fp8 ? 16 : 8) * factor * std::sqrt(shape[2]);
    return {activation.relative + 2 * summing,
            activation.absolute + partners * factor * whole.absolute};
  }

  [[nodiscard]] Kernel baseline() const override {
    return fusion_.gated() ? product_then_gate() : fused_by_cublaslt();
  }

  [[nodiscard]] std::vector<Kernel> parts() const override {
    if (!plain_) return {};
    return {{"plain", [this](const Call& call, const Context& context) {
               return plain_(fusion_.gated() ? ungated(call) : FusedCall(fusion_, call).product,
                             context);
             }}};
  }

  [[nodiscard]] std::vector<Case> sweep(const Tiling& tiling, std::uint64_t seed) const override {
    if (fusion_.fp8) require_fp8_gpu();
    return epilogue_cases(fusion_, tiling, seed);
  }

 private:
  /// Returns the call of a gated product's M×N product, whose output is the workspace's front.
  [[nodiscard]] Call ungated(const Call& call) const {
    const View& c = call.outputs[0];
    const View product{call.workspace.data(), c.type, c.rows, 2 * c.cols, std::int64_t{2} * c.cols};
    const auto taken = static_cast<std::size_t>(ungated_bytes(product.rows, product.cols));
    return {call.inputs, {product}, call.workspace.subspan(taken)};
  }

  [[nodiscard]] Kernel product_then_gate() const {
    const Kernel library = product_.baseline();
    return {library.name + " and a gate kernel",
            [this, library](const Call& call, const Context& context) {
              const Call product = ungated(call);
              const Status status = library.launch(product, context);
              if (!status.ok()) return status;
              return elementwise_gate(fusion_.gate, product.outputs[0], call.outputs[0], context);
            }};
  }

  /// cuBLASLt adds the bias in its own epilogue, and the residual with beta = 1. This is its
  /// heuristic's first choice, looked up once for each shape.
  [[nodiscard]] Kernel fused_by_cublaslt() const {
    auto known = std::make_shared<std::pair<Shape, std::vector<Kernel>>>();
    return {"cuBLASLt", [this, known](const Call& call, const Context& context) {
              const FusedCall parts(fusion_, call);
              Call theirs = parts.product;
              if (fusion_.fp8 && !cublaslt_takes_fp8(theirs)) {
                return product_.baseline().launch(theirs, context);  // It refuses, and says why.
              }
              theirs.inputs.insert(theirs.inputs.end(), {parts.bias, parts.residual});
              const Shape shape{theirs.outputs[0].rows, theirs.outputs[0].cols,
                                theirs.inputs[0].cols};
              if (known->first != shape) {
                *known = {shape, cublaslt_algorithms(theirs, fusion_.layout, LtAddends::last_two)};
              }
              if (known->second.empty()) return Status::refused("cuBLASLt has no such epilogue");
              return known->second.front().launch(theirs, context);
            }};
  }

  Fusion fusion_;
  const Job& product_;
  decltype(Kernel::launch) plain_;
};

}  // namespace

void require_fp8_gpu() {
  constexpr int first_with_fp8 = 89;
  if (current_device().architecture < first_with_fp8) {
    throw Error(Exit::unsupported, "the FP8 forms need sm_89 or later");
  }
}

const Job& Fusion::product() const { return fp8 ? k_major_fp8_job() : gemm_job(type, layout); }

FusedCall::FusedCall(const Fusion& fusion, const Call& call) : product(call) {
  const auto take = [&](bool first) {
    const auto place = first ? product.inputs.begin() : product.inputs.end() - 1;
    const View view = *place;
    product.inputs.erase(place);
    return view;
  };
  if (fusion.residual) residual = take(fusion.residual_first());
  if (fusion.bias) bias = take(false);
}

const Job& make_epilogue_job(const Fusion& fusion, decltype(Kernel::launch) plain) {
  static std::deque<EpilogueJob> jobs;
  return jobs.emplace_back(fusion, std::move(plain));
}

}  // namespace ladder
