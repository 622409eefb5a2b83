#include "common/core/epilogue.hpp"

#include "common/core/workspace.hpp"

namespace ladder {
namespace {

/// Returns whether the caller gave this optional operand.
template <typename T>
bool is_given(const Matrix<T>& matrix) {
  return matrix.data != nullptr || matrix.rows != 0 || matrix.cols != 0;
}

/// Checks the epilogue and the sizes of a product whose other operands have been checked.
template <typename T>
std::optional<Status> settle_fused(GemmSizes sizes, const Epilogue<T>& epilogue, const Matrix<T>& c,
                                   const Context& context) {
  if (const Status status = check(epilogue, c); !status.ok()) return status;
  if (const Status status = settle_gate(epilogue.gate, sizes, c.cols); !status.ok()) return status;
  // With K = 0 the product is zero, but the addends remain, so C must not just be cleared.
  if (epilogue.adds() && sizes.a_k == 0 && sizes.b_k == 0) sizes.a_k = sizes.b_k = 1;
  return settle_sizes(sizes, c.data, Footprint(c), context);
}

}  // namespace

Status settle_gate(Gate gate, GemmSizes& sizes, int c_cols) {
  if (gate > Gate::gelu_tanh) return Status::refused("the gate is none of those that are named");
  if (gate == Gate::none) return {};
  if (sizes.b_n != std::int64_t{2} * c_cols) {
    return Status::refused("a gated product's B needs two rows for each column of C");
  }
  sizes.b_n = c_cols;
  return {};
}

Status check_gated_scales(Gate gate, int c_cols) {
  if (gate == Gate::none || c_cols % scale_block == 0) return {};
  return Status::refused("a gated FP8 product's C needs a multiple of 128 columns");
}

template <typename T>
Status check(const Epilogue<T>& epilogue, const Matrix<T>& c) {
  const auto& bias = epilogue.bias;
  const auto& residual = epilogue.residual;
  const Status status = check_operands({Footprint(bias), Footprint(residual)}, Footprint(c));
  if (!status.ok()) return status;
  if (epilogue.gated() && (is_given(bias) || is_given(residual))) {
    return Status::refused("a gated product takes no bias and no residual");
  }
  if (is_given(bias) && (bias.rows != 1 || bias.cols != c.cols)) {
    return Status::refused("the bias must be one row, as long as C's");
  }
  if (is_given(residual) && (residual.rows != c.rows || residual.cols != c.cols)) {
    return Status::refused("the residual and C must have the same shape");
  }
  return {};
}

template <typename T>
std::optional<Status> early_exit(const FusedGemm<T>& args, const Context& context) {
  const auto& a = args.a;
  const auto& b = args.b;
  const Status status = check_operands({Footprint(a), Footprint(b)}, Footprint(args.c));
  if (!status.ok()) return status;
  const GemmSizes sizes{a.rows, a.cols, args.b_is_kn ? b.cols : b.rows,
                        args.b_is_kn ? b.rows : b.cols};
  return settle_fused(sizes, args.epilogue, args.c, context);
}

template <typename T>
std::optional<Status> early_exit(const FusedScaledGemm<T>& args, const Context& context) {
  const GemmSizes sizes{args.a.rows, args.a.cols, args.b.rows, args.b.cols};
  const Status status = check_scaled_operands(Footprint(args.a), Footprint(args.b), args.a_scale,
                                              args.b_scale, Footprint(args.c), sizes);
  if (!status.ok()) return status;
  const Status gated = check_gated_scales(args.epilogue.gate, args.c.cols);
  if (!gated.ok()) return gated;
  return settle_fused(sizes, args.epilogue, args.c, context);
}

template <typename T>
Context with_workspace_apart(const Context& context, const Epilogue<T>& epilogue) {
  return with_usable_workspace(context, {Footprint(epilogue.bias), Footprint(epilogue.residual)});
}

template Status check(const Epilogue<float>&, const Matrix<float>&);
template Context with_workspace_apart(const Context&, const Epilogue<float>&);
template Context with_workspace_apart(const Context&, const Epilogue<fp16>&);
template Context with_workspace_apart(const Context&, const Epilogue<bf16>&);
template std::optional<Status> early_exit(const FusedGemm<fp16>&, const Context&);
template std::optional<Status> early_exit(const FusedGemm<bf16>&, const Context&);
template std::optional<Status> early_exit(const FusedScaledGemm<fp16>&, const Context&);
template std::optional<Status> early_exit(const FusedScaledGemm<bf16>&, const Context&);

}  // namespace ladder
