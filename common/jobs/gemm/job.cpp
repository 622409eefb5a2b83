#include "common/jobs/gemm/job.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "common/harness/check/emulation_budget.hpp"
#include "common/harness/gpu/bandwidth_kernels.hpp"
#include "common/jobs/gemm/cublas.hpp"

namespace ladder {
namespace {

struct Layer {
  std::string_view name;
  int n;
  int k;
};

/// Llama-3.1-8B's linear layers.
constexpr std::array<Layer, 4> llama_layers{
    {{"down", 4096, 14336}, {"qkv", 6144, 4096}, {"o", 4096, 4096}, {"gate_up", 28672, 4096}}};

std::vector<Shape> llama_shapes(const std::vector<int>& token_counts) {
  std::vector<Shape> shapes;
  for (const auto& [name, n, k] : llama_layers) {
    for (const int m : token_counts) shapes.push_back({m, n, k});
  }
  return shapes;
}

/// The values of M in FlashInfer-Bench's Llama-3.1-8B workloads.
std::vector<int> llama_token_counts() {
  std::vector<int> counts{1, 2, 4, 7, 8, 15, 16, 24, 32, 35, 40, 48, 56, 64, 70};
  for (int m = 72; m <= 256; m += 8) counts.push_back(m);
  counts.insert(counts.end(), {972, 2053, 2379, 8192});
  return counts;
}

Status read_inputs(const Call& call, const Context& context) {
  const auto bytes = [](const View& view) {
    return Bytes(static_cast<const std::byte*>(view.data), view.count() * size_of(view.type));
  };
  return read_only(bytes(call.inputs[0]), bytes(call.inputs[1]), context);
}

class GemmJob : public Job {
 public:
  explicit GemmJob(ElementType type) : type_(type) {}

  [[nodiscard]] std::string_view operation() const override { return "gemm"; }
  [[nodiscard]] ElementType type() const override { return type_; }
  [[nodiscard]] std::string_view shape_pattern() const override { return "MxNxK"; }
  [[nodiscard]] Shape default_shape() const override { return {4096, 4096, 4096}; }

  [[nodiscard]] std::map<std::string, std::vector<Shape>> suites() const override {
    const int other = type_ == ElementType::fp32 ? 1024 : 8192;
    std::vector<Shape> square{default_shape(), {other, other, other}};
    std::ranges::sort(square);
    return {{"square", square},
            {"skinny", {{64, 4096, 4096}}},
            {"prefill", {{8192, 4096, 14336}, {8192, 6144, 4096}}},
            {"decode", llama_shapes({1, 16, 128})},
            {"llama", llama_shapes(llama_token_counts())},
            // Layers of Qwen2.5-7B, Llama-2-13B, Llama-3.1-70B, Llama-3.2-1B and Gemma-2-9B.
            {"other-models",
             {{3, 3584, 18944},   {100, 4608, 3584},  {300, 37888, 3584}, {1500, 3584, 3584},
              {12, 15360, 5120},  {190, 5120, 13824}, {600, 5120, 5120},  {3000, 27648, 5120},
              {50, 10240, 8192},  {140, 8192, 28672}, {384, 8192, 8192},  {1100, 10240, 8192},
              {5, 2048, 8192},    {75, 3072, 2048},   {512, 16384, 2048}, {777, 2048, 2048},
              {20, 256000, 3584}, {230, 8192, 3584},  {450, 3584, 14336}, {4000, 3584, 4096}}}};
  }

  [[nodiscard]] std::string_view layer_of(const Shape& shape) const override {
    if (std::ranges::count(llama_token_counts(), shape[0]) == 0) return "";
    for (const auto& [name, n, k] : llama_layers) {
      if (n == shape[1] && k == shape[2]) return name;
    }
    return "";
  }

  [[nodiscard]] std::vector<OperandSpec> inputs(const Shape& shape) const override {
    const int n = shape[1];
    const int k = shape[2];
    return {{"A", type_, shape[0], k},
            b_is_transposed(type_) ? OperandSpec{"B", type_, n, k} : OperandSpec{"B", type_, k, n}};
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

  void reference(Place place, const Call& call) const override { gemm_reference(place, call); }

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

  [[nodiscard]] Kernel baseline() const override { return {"cuBLAS", cublas_gemm}; }

  [[nodiscard]] std::vector<Kernel> baseline_algorithms(const Call& call) const override {
    return cublaslt_algorithms(call);
  }

  [[nodiscard]] std::optional<Kernel> read_floor() const override {
    return Kernel{"a read of A and B", read_inputs};
  }

  [[nodiscard]] std::vector<Case> sweep(const Tiling& tiling, std::uint64_t seed) const override {
    return gemm_cases(type_, tiling, seed);
  }

 private:
  ElementType type_;
};

}  // namespace

double gemm_emulated_flops(const Shape& shape, const Tiling& tiling) {
  return 2 * in_whole_tiles(shape[0], tiling.block_m) * in_whole_tiles(shape[1], tiling.block_n) *
         in_whole_tiles(shape[2], tiling.block_k);
}

const Job& gemm_job(ElementType type) {
  static const std::array jobs{GemmJob(ElementType::fp32), GemmJob(ElementType::fp16),
                               GemmJob(ElementType::bf16)};
  const auto found = std::ranges::find(jobs, type, &GemmJob::type);
  if (found == jobs.end()) throw unsupported_type("the plain GEMM", type);
  return *found;
}

}  // namespace ladder
