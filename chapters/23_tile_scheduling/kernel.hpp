#pragma once

#include <vector>

#include "common/core/gemm.hpp"
#include "common/tile/tensor_map.hpp"
#include "common/tune/variant.hpp"
#include "plan.hpp"
#include "search.hpp"

namespace ladder::tile_scheduling {

/// Computes C = A·Bᵀ in fp16 or bf16, with fp32 accumulation, divided as the plan says. With
/// `swap_ab`, B may be stored K×N, and C may have any alignment.
template <typename T>
Status run(const Plan& plan, const AnyGemm<T>& args, const Context& context);

/// `run` for either of the types that an AnyGemm can hold.
template <template <typename> typename Args, typename T>
Status run(const Plan& plan, const Args<T>& args, const Context& context) {
  return run(plan, AnyGemm<T>(args), context);
}

/// Returns how many of this kernel's clusters fit on the GPU.
tune::Machine machine();

/// Describes this call, on the current GPU, for the search of plans.
template <typename T>
Product product_of(const AnyGemm<T>& args) {
  return {args.c.rows, args.c.cols, args.a.cols, args.b_is_kn || !tma_can_store(args.c), machine()};
}

/// Computes C = A·Bᵀ with the default plan, which needs no workspace. `Args` is a GemmNT or GemmNN.
template <typename Args>
Status gemm(const Args& args, const Context& context) {
  return run(default_plan(product_of(AnyGemm(args))), args, context);
}

template <typename Args>
std::vector<Variant<Args>> variants(const Args& args) {
  return variants_of<Args>(plans_to_tune(product_of(AnyGemm(args))));
}

inline Tiling tiling() { return {2 * slab_rows, 2 * slab_rows, block_k, max_stages, 2}; }

}  // namespace ladder::tile_scheduling
