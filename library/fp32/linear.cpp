/// @file
/// The installed header's `linear` in fp32: chapter 07's product, with a pass before and after it.
///
/// That product takes B as K×N. For weights that are stored as N×K, either they are transposed into
/// the workspace, or A and B swap places, Cᵀ = B·Aᵀ, and A and C are transposed. The epilogue is a
/// kernel of its own, which in fp32 adds no rounding.

#include <algorithm>
#include <array>
#include <string_view>

#include "chapters/07_autotuning/kernel.hpp"
#include "common/core/workspace.hpp"
#include "common/tile/tile_order.hpp"
#include "kernel_ladder/kernels.hpp"
#include "library/call.hpp"
#include "passes.hpp"

namespace ladder::fp32 {
namespace {

using Linear = FusedGemm<float>;

/// A Candidate is one of chapter 07's variants, with what is needed to estimate its time.
struct Candidate {
  std::string_view name;
  int block_m;
  int block_n;
  int extra_k;   ///< A tile's start and end take about as long as this much more of K.
  double speed;  ///< Its speed at a large shape, as a share of the best, in lesson 07's ranking.
};

constexpr std::array<Candidate, 4> candidates{{
    {"block=128x256x8 warp=64x64 thread=8x16 stages=2", 128, 256, 32, 1},
    {"block=128x128x8 warp=32x64 thread=8x8 stages=2", 128, 128, 32, 0.97},
    {"block=128x64x16 warp=32x64 thread=8x8 stages=2", 128, 64, 32, 0.88},
    {"block=32x64x8 warp=32x64 thread=8x8 slices=8", 32, 64, 128, 0.82},
}};

/// Returns an estimate of how long the busiest SM works, in no particular unit.
double cost(const Candidate& candidate, const Gemm& args, int sm_count) {
  const auto tiles = ceil_div(tile_count(args.c, candidate.block_m, candidate.block_n), sm_count);
  return static_cast<double>(tiles) * candidate.block_m * candidate.block_n *
         (1.0 * args.a.cols + candidate.extra_k) / candidate.speed;
}

/// Multiplies with the cheapest candidate that this GPU can run.
Status multiply(const Gemm& args, const Context& context) {
  const Device& device = current_device();
  if (device.sm_count == 0) return autotuning::gemm(args, context);  // It says what is wrong.

  // Listing the variants asks the driver about each, and their launchers serve any arguments.
  thread_local const Device* listed_for = nullptr;
  thread_local std::vector<Variant<Gemm>> variants;
  if (listed_for != &device) {
    variants = autotuning::variants(args);
    listed_for = &device;
  }
  const Variant<Gemm>* best = nullptr;
  double least = 0;
  for (const Candidate& candidate : candidates) {
    const auto variant = std::ranges::find(variants, candidate.name, &Variant<Gemm>::name);
    if (variant == variants.end()) return Status::unsupported("chapter 07 has lost a variant");
    if (!variant->launch) continue;
    const double time = cost(candidate, args, device.sm_count);
    if (best == nullptr || time < least) {
      best = &*variant;
      least = time;
    }
  }
  return best == nullptr ? autotuning::gemm(args, context) : best->launch(args, context);
}

/// A Plan holds a product's sizes, and says what goes into the workspace.
struct Plan {
  explicit Plan(const Linear& args)
      : m(args.a.rows), n(args.b_is_kn ? args.b.cols : args.b.rows), k(args.a.cols) {
    // Sizes are taken in floating point, because the largest shapes would overflow any integer.
    const auto copy = [](int rows, int cols) {
      return static_cast<double>(workspace_bytes_for<float>(1, cols)) * rows;
    };
    // The transpose of a single row is a column at the same address, so it needs no copy.
    const double for_a_and_c = m == 1 ? 0 : copy(k, m) + copy(n, m);
    swap = !args.b_is_kn && for_a_and_c < copy(k, n);
    const double transposes = args.b_is_kn ? 0 : std::min(for_a_and_c, copy(k, n));
    const double gates_and_ups = args.epilogue.gated() ? copy(m, n) : 0;
    bytes = static_cast<std::size_t>(std::min(transposes + gates_and_ups, 0x1p62));
  }

  int m;
  int n;  ///< The product's columns. With a gate, they are twice C's.
  int k;
  bool swap;  ///< Whether to compute Cᵀ = B·Aᵀ.
  std::size_t bytes;
};

/// Computes A·Bᵀ into `product`, and takes what it transposes from the context's workspace.
Status multiply(const Plan& plan, const Linear& args, const Matrix<float>& product,
                Context context) {
  if (args.b_is_kn) return multiply({args.a, args.b, product}, context);
  if (!plan.swap) {
    const auto b_transposed = take_matrix<float>(context, plan.k, plan.n);
    const Status status = transpose(args.b, b_transposed, context);
    return status.ok() ? multiply({args.a, b_transposed.read_only(), product}, context) : status;
  }
  if (plan.m == 1) {
    return multiply({args.b, {args.a.data, plan.k, 1, 1}, {product.data, plan.n, 1, 1}}, context);
  }
  const auto a_transposed = take_matrix<float>(context, plan.k, plan.m);
  const auto c_transposed = take_matrix<float>(context, plan.n, plan.m);
  Status status = transpose(args.a, a_transposed, context);
  if (status.ok()) status = multiply({args.b, a_transposed.read_only(), c_transposed}, context);
  return status.ok() ? transpose(c_transposed.read_only(), product, context) : status;
}

/// Refuses an unnamed gate and sizes that disagree, and succeeds at once if C is empty. It writes
/// nothing.
std::optional<Status> check_sizes(const Linear& args) {
  const Plan plan(args);
  // K = 0 is presented as 1, because `settle_sizes` would clear C for it.
  const bool same_k = plan.k == (args.b_is_kn ? args.b.rows : args.b.cols);
  GemmSizes sizes{plan.m, 1, plan.n, same_k ? 1 : 0};
  const Status gate = settle_gate(args.epilogue.gate, sizes, args.c.cols);
  if (!gate.ok()) return gate;
  return settle_sizes(sizes, nullptr, Footprint(args.c), {});
}

Status linear(const Linear& args, const Context& given) {
  const Epilogue<float>& epilogue = args.epilogue;
  Status status = check_operands({Footprint(args.a), Footprint(args.b)}, Footprint(args.c));
  if (status.ok()) status = check(epilogue, args.c);
  if (!status.ok()) return status;
  if (const auto settled = check_sizes(args)) return *settled;

  const Plan plan(args);
  Context context = with_workspace_apart(given, epilogue);
  if (usable_workspace(args, context) < plan.bytes) {
    return Status::refused(
        "this fp32 product needs a workspace of linear_workspace_bytes, aligned to 16 bytes and "
        "apart from its operands");
  }
  const auto product = epilogue.gated() ? take_matrix<float>(context, plan.m, plan.n) : args.c;
  status = multiply(plan, args, product, context);
  if (!status.ok() || !(epilogue.adds() || epilogue.gated())) return status;
  return apply(epilogue, product.read_only(), args.c, context);
}

}  // namespace
}  // namespace ladder::fp32

namespace kernel_ladder {

Status linear(Matrix<const float> a, Matrix<const float> b, const Epilogue<float>& epilogue,
              Matrix<float> c, const Context& context) {
  Call call;
  return call.run(ladder::fp32::linear, call.product(a, b, epilogue, c), context);
}

std::size_t linear_workspace_bytes(Matrix<const float> a, Matrix<const float> b,
                                   const Epilogue<float>& epilogue, Matrix<float> c) {
  Call call;
  const ladder::FusedGemm<float> args = call.product(a, b, epilogue, c);
  return call.ok() && !ladder::fp32::check_sizes(args) ? ladder::fp32::Plan(args).bytes : 0;
}

}  // namespace kernel_ladder
