#include "common/core/grouped.hpp"

namespace ladder {
namespace {

/// Refuses a stack that is not valid, or that `c` overlaps. The gaps between one matrix's rows
/// count as a part of it.
template <typename T>
Status check_stack(const Stack<const T>& stack, const Footprint& c) {
  if (stack.count < 0) return Status::refused("the number of experts is negative");
  if (stack.count == 0) return {};
  const Status status = check_operands({Footprint(stack.first)}, c);
  if (!status.ok() || stack.count == 1 || stack.first.empty()) return status;
  Footprint all(stack.first);  // Each matrix becomes one long row.
  all.cols += (all.rows - 1) * all.stride;
  all.rows = stack.count;
  all.stride = stack.step;
  return check_operands({all}, c);
}

/// Checks what the grouped products have in common, once A and any scales have been checked.
template <typename Args>
std::optional<Status> settle_groups(const Args& args, const Context& context) {
  const Footprint c(args.c);
  if (const Status status = check_stack(args.b, c); !status.ok()) return status;
  if (const Status status = check_operands({Footprint(args.ends)}, c); !status.ok()) return status;
  if (args.ends.rows != 1 || args.ends.cols != args.b.count) {
    return Status::refused("the groups' ends must be one row, with an element for each expert");
  }
  GemmSizes sizes{args.a.rows, args.a.cols, args.b.first.rows, args.b.first.cols};
  if (const Status status = settle_gate(args.gate, sizes, args.c.cols); !status.ok()) return status;
  // Without experts every row lies past the last group, and is cleared as it is for K = 0.
  if (args.b.count == 0 && sizes.a_k == sizes.b_k) sizes.a_k = sizes.b_k = 0;
  return settle_sizes(sizes, args.c.data, c, context);
}

}  // namespace

template <typename T>
std::optional<Status> early_exit(const GroupedGemm<T>& args, const Context& context) {
  const Status status = check_operands({Footprint(args.a)}, Footprint(args.c));
  return status.ok() ? settle_groups(args, context) : status;
}

std::optional<Status> early_exit(const GroupedScaledGemm& args, const Context& context) {
  const Footprint a(args.a);
  const Footprint c(args.c);
  const auto& b = args.b.first;
  if (args.b_scale.count != args.b.count) {
    return Status::refused("b_scale must have a matrix for each expert");
  }
  if (const Status status = check_operands({a}, c); !status.ok()) return status;
  if (args.b.count > 0) {
    const Status status = check_scaled_operands(a, Footprint(b), args.a_scale,
                                                Scales<const float>::plain(args.b_scale.first), c,
                                                {args.a.rows, args.a.cols, b.rows, b.cols});
    if (!status.ok()) return status;
  }
  if (const Status status = check_stack(args.b_scale, c); !status.ok()) return status;
  if (const Status status = check_gated_scales(args.gate, args.c.cols); !status.ok()) return status;
  return settle_groups(args, context);
}

template std::optional<Status> early_exit(const GroupedGemm<fp16>&, const Context&);
template std::optional<Status> early_exit(const GroupedGemm<bf16>&, const Context&);

}  // namespace ladder
