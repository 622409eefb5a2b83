#include "common/core/norm.hpp"

#include <cmath>

namespace ladder {
namespace {

bool same_shape(const Footprint& first, const Footprint& second) {
  return first.rows == second.rows && first.cols == second.cols;
}

/// Returns whether the caller left this optional operand out, by passing `{}`.
bool is_left_out(const Footprint& matrix) {
  return matrix.address == 0 && matrix.rows == 0 && matrix.cols == 0;
}

bool same_matrix(const Footprint& first, const Footprint& second) {
  return first.address == second.address && first.element_bytes == second.element_bytes &&
         (first.stride == second.stride || first.rows == 1);
}

/// Checks an output that must have the shape of `hidden`. Each element is read before it is
/// written, by the same thread, so such an output may be `hidden` or `residual` itself.
template <typename Args>
Status check_rows(const Args& args, const Footprint& output) {
  const Footprint weight(args.weight);
  for (const Footprint& input : {Footprint(args.hidden), Footprint(args.residual)}) {
    const Status status =
        check_operands({weight, same_matrix(input, output) ? weight : input}, output);
    if (!status.ok()) return status;
    if (!same_shape(input, output)) {
      return Status::refused("hidden, residual and the outputs must have the same shape");
    }
  }
  return {};
}

template <typename Args>
std::optional<Status> settle(const Args& args, const Footprint& output) {
  if (const Status status = check_rows(args, output); !status.ok()) return status;
  const Footprint new_residual(args.new_residual);
  if (!is_left_out(new_residual)) {
    if (const Status status = check_rows(args, new_residual); !status.ok()) return status;
    if (overlap(new_residual, output)) return Status::refused("the two outputs overlap");
  }
  if (args.weight.rows != 1 || args.weight.cols != args.hidden.cols) {
    return Status::refused("the weight must be one row, as long as hidden's");
  }
  if (!std::isfinite(args.epsilon) || args.epsilon < 0) {
    return Status::refused("epsilon must be finite and not negative");
  }
  if (args.hidden.empty()) return Status{};
  return std::nullopt;
}

/// Refuses an output that overlaps the norm's inputs, its FP8 values or its new residual.
template <typename T>
Status check_apart(const AddNormToFp8<T>& args, const Footprint& output) {
  return check_operands({Footprint(args.hidden), Footprint(args.residual), Footprint(args.weight),
                         Footprint(args.values), Footprint(args.new_residual)},
                        output);
}

}  // namespace

template <typename T>
std::optional<Status> early_exit(const AddNorm<T>& args) {
  return settle(args, Footprint(args.out));
}

template <typename T>
std::optional<Status> early_exit(const AddNormToFp8<T>& args) {
  const std::optional<Status> settled = settle(args, Footprint(args.values));
  if (settled && !settled->ok()) return settled;
  const Status apart = check_apart(args, Footprint(args.scales.stored()));
  if (!apart.ok()) return apart;
  return early_exit(Quantization<1, T>{args.hidden, args.values, args.scales});
}

template <typename Args>
std::optional<Status> early_exit(const WithOptions<Args>& args) {
  if (!std::isfinite(args.weight_offset))
    return Status::refused("the weight offset must be finite");
  Args checked = args;
  // The rules for a residual are those for `hidden`, which can therefore stand in for one.
  if (is_left_out(Footprint(args.residual))) checked.residual = args.hidden;
  return early_exit(checked);
}

template std::optional<Status> early_exit(const AddNorm<fp16>&);
template std::optional<Status> early_exit(const AddNorm<bf16>&);
template std::optional<Status> early_exit(const AddNormQuantize&);
template std::optional<Status> early_exit(const WithOptions<AddNorm<fp16>>&);
template std::optional<Status> early_exit(const WithOptions<AddNorm<bf16>>&);
template std::optional<Status> early_exit(const WithOptions<AddNorm<float>>&);
template std::optional<Status> early_exit(const WithOptions<AddNormToFp8<fp16>>&);
template std::optional<Status> early_exit(const WithOptions<AddNormToFp8<bf16>>&);

Status check(const NormGemm& args, const Context& context) {
  const AddNormQuantize& norm = args.norm;
  if (const Status status = early_exit(norm).value_or(Status{}); !status.ok()) return status;
  for (const Footprint& written :
       {Footprint(norm.values), Footprint(norm.scales.stored()), Footprint(norm.new_residual)}) {
    const Status status =
        check_operands({Footprint(args.b), Footprint(args.b_scale.stored())}, written);
    if (!status.ok()) return status;
  }
  if (const Status status = check_apart(norm, Footprint(args.c)); !status.ok()) return status;
  return early_exit(args.product(), context).value_or(Status{});
}

}  // namespace ladder
