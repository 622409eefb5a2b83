#include "common/jobs/gemm/job.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "common/core/gemm.hpp"
#include "common/harness/check/emulation_budget.hpp"
#include "common/harness/gpu/bandwidth_kernels.hpp"
#include "common/jobs/gemm/cublas.hpp"

namespace ladder {
namespace {

Status read_inputs(const Call& call, const Context& context) {
  const auto bytes = [](const View& view) {
    return Bytes(static_cast<const std::byte*>(view.data), view.count() * size_of(view.type));
  };
  return read_only(bytes(call.inputs[0]), bytes(call.inputs[1]), context);
}

class GemmJob : public Job {
 public:
  GemmJob(ElementType type, BLayout layout) : type_(type), layout_(layout) {}

  [[nodiscard]] BLayout layout() const { return layout_; }
  [[nodiscard]] std::string_view operation() const override { return "gemm"; }
  [[nodiscard]] ElementType type() const override { return type_; }
  [[nodiscard]] std::string_view shape_pattern() const override { return "MxNxK"; }
  [[nodiscard]] Shape default_shape() const override { return {4096, 4096, 4096}; }

  [[nodiscard]] std::map<std::string, std::vector<Shape>> suites() const override {
    return gemm_suites(type_);
  }

  [[nodiscard]] std::string_view layer_of(const Shape& shape) const override {
    return llama_layer_of(shape);
  }

  [[nodiscard]] std::vector<OperandSpec> inputs(const Shape& shape) const override {
    const int n = shape[1];
    const int k = shape[2];
    // The tuning cache's key has each operand's name, which tells the layouts apart where N = K.
    const std::string_view b = layout_ == usual_b_layout(type_) ? "B" : "B as KxN";
    return {{"A", type_, shape[0], k},
            layout_ == BLayout::n_by_k ? OperandSpec{b, type_, n, k} : OperandSpec{b, type_, k, n}};
  }

  [[nodiscard]] std::vector<OperandSpec> outputs(const Shape& shape) const override {
    return {{"C", type_, shape[0], shape[1]}};
  }

  [[nodiscard]] double flops(const Shape& shape) const override {
    return 2.0 * shape[0] * shape[1] * shape[2];
  }

  [[nodiscard]] double emulated_flops(const Shape& shape, const Tiling& tiling) const override {
    return gemm_emulated_flops(shape, tiling);
  }

  void reference(Place place, const Call& call) const override {
    gemm_reference(place, call, layout_);
  }

  /// The result is rounded once to its type. Before that, each of K additions rounds a partial
  /// sum, whose size is about √K or the result's own. Rounding to nearest adds up like a random
  /// walk, √K; tensor cores truncate instead, which adds up in one direction, once every few K.
  [[nodiscard]] Tolerance tolerance(const Shape& shape, std::size_t /*output*/,
                                    bool simple) const override {
    if (simple) return {};
    const double k = shape[2];
    const double truncations = type_ == ElementType::fp32 ? 0 : k / 4;
    const double summing = (16 * std::sqrt(k) + truncations) * unit_roundoff(ElementType::fp32);
    return {.relative = unit_roundoff(type_) + summing, .absolute = summing * std::sqrt(k)};
  }

  [[nodiscard]] std::size_t workspace_bytes(const Shape& shape) const override {
    return type_ == ElementType::fp32 ? 0 : gemm_workspace_bound(shape[0], shape[1], shape[2]);
  }

  [[nodiscard]] Kernel baseline() const override {
    return {"cuBLAS", [this](const Call& call, const Context& context) {
              return cublas_gemm(call, context, layout_);
            }};
  }

  [[nodiscard]] std::vector<Kernel> baseline_algorithms(const Call& call) const override {
    return cublaslt_algorithms(call, layout_);
  }

  [[nodiscard]] std::optional<Kernel> read_floor() const override {
    return Kernel{"a read of A and B", read_inputs};
  }

  [[nodiscard]] std::vector<Case> sweep(const Tiling& tiling, std::uint64_t seed) const override {
    return gemm_cases(type_, tiling, seed);
  }

 private:
  ElementType type_;
  BLayout layout_;
};

}  // namespace

double gemm_emulated_flops(const Shape& shape, const Tiling& tiling) {
  return 2 * in_whole_tiles(shape[0], tiling.block_m) * in_whole_tiles(shape[1], tiling.block_n) *
         in_whole_tiles(shape[2], tiling.block_k);
}

const Job& gemm_job(ElementType type, BLayout layout) {
  using enum BLayout;
  static const std::array jobs{
      GemmJob(ElementType::fp32, k_by_n), GemmJob(ElementType::fp16, n_by_k),
      GemmJob(ElementType::bf16, n_by_k), GemmJob(ElementType::fp16, k_by_n),
      GemmJob(ElementType::bf16, k_by_n)};
  const auto found = std::ranges::find_if(
      jobs, [&](const GemmJob& job) { return job.type() == type && job.layout() == layout; });
  if (found == jobs.end()) throw unsupported_type("the plain GEMM", type);
  return *found;
}

}  // namespace ladder
