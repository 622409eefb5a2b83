#include "common/core/gemm.hpp"

#include <algorithm>

#include "common/core/workspace.hpp"

namespace ladder {
namespace {

template <typename Args>
std::optional<Status> settle(const Args& args, int b_n, int b_k, const Context& context) {
  const auto& a = args.a;
  const auto& c = args.c;
  const Status status = check_operands({Footprint(a), Footprint(args.b)}, Footprint(c));
  if (!status.ok()) return status;
  return settle_sizes({a.rows, a.cols, b_n, b_k}, c.data, Footprint(c), context);
}

}  // namespace

std::optional<Status> settle_sizes(const GemmSizes& sizes, void* c_data, const Footprint& c,
                                   const Context& context) {
  if (sizes.a_k != sizes.b_k) return Status::refused("A and B differ in K");
  if (c.rows != sizes.a_m) return Status::refused("A and C differ in M");
  if (c.cols != sizes.b_n) return Status::refused("B and C differ in N");
  if (c.rows == 0 || c.cols == 0) return Status{};
  if (sizes.a_k > 0) return std::nullopt;

  const std::size_t pitch = std::max(c.stride, c.cols) * c.element_bytes;
  return Status::of(
      cudaMemset2DAsync(c_data, pitch, 0, c.cols * c.element_bytes, c.rows, context.stream));
}

std::optional<Status> early_exit(const Gemm& args, const Context& context) {
  return settle(args, args.b.cols, args.b.rows, context);
}

template <typename T>
std::optional<Status> early_exit(const GemmNT<T>& args, const Context& context) {
  return settle(args, args.b.rows, args.b.cols, context);
}

template <typename T>
std::optional<Status> early_exit(const AnyGemm<T>& args, const Context& context) {
  return args.b_is_kn ? settle(args, args.b.cols, args.b.rows, context)
                      : settle(args, args.b.rows, args.b.cols, context);
}

std::size_t gemm_workspace_bound(int m, int n, int k) {
  // The sum is taken in floating point, because the largest shapes would overflow any integer.
  const auto copy = [](int rows, int cols) { return 1.0 * workspace_bytes_for<fp16>(rows, cols); };
  const double partials = 1.0 * workspace_bytes_for<float>(1, n) * m * ceil_div(k, min_split_k);
  const double bytes = copy(m, k) + std::max(copy(n, k), copy(k, n)) +
                       (k > min_split_k ? std::min<double>(partials, max_partials_bytes) : 0);
  return static_cast<std::size_t>(std::min(bytes, 0x1p62));
}

template std::optional<Status> early_exit(const AnyGemm<fp16>&, const Context&);
template std::optional<Status> early_exit(const AnyGemm<bf16>&, const Context&);
template std::optional<Status> early_exit(const GemmNT<fp16>&, const Context&);
template std::optional<Status> early_exit(const GemmNT<bf16>&, const Context&);

}  // namespace ladder
