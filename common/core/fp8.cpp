#include "common/core/fp8.hpp"

namespace ladder {
namespace {

/// Returns whether there is exactly one scale for each block of a `rows` × `k` matrix.
template <typename Float>
bool covers(const Scales<Float>& scales, int rows, int k, int block_rows) {
  return scales.rows() == ceil_div(rows, block_rows) &&
         scales.k_blocks() == ceil_div(k, scale_block);
}

template <typename Args, typename T>
std::optional<Status> settle(const Args& args, const Matrix<T>& a, const Matrix<T>& b,
                             const GemmSizes& sizes, const Context& context) {
  const Status status = check_scaled_operands(Footprint(a), Footprint(b), args.a_scale,
                                              args.b_scale, Footprint(args.c), sizes);
  if (!status.ok()) return status;
  return settle_sizes(sizes, args.c.data, Footprint(args.c), context);
}

}  // namespace

Status check_scaled_operands(const Footprint& a, const Footprint& b,
                             const Scales<const float>& a_scale, const Scales<const float>& b_scale,
                             const Footprint& c, const GemmSizes& sizes) {
  const Status status =
      check_operands({a, b, Footprint(a_scale.stored()), Footprint(b_scale.stored())}, c);
  if (!status.ok()) return status;
  if (!covers(a_scale, sizes.a_m, sizes.a_k, 1)) {
    return Status::refused("a_scale must have M rows of ceil(K/128) scales; is it transposed?");
  }
  if (!covers(b_scale, sizes.b_n, sizes.b_k, scale_block)) {
    return Status::refused(
        "b_scale must have ceil(N/128) rows of ceil(K/128) scales; is it transposed?");
  }
  return {};
}

template <typename T>
std::optional<Status> early_exit(const ScaledGemm<T>& args, const Context& context) {
  return settle(args, args.a, args.b, {args.a.rows, args.a.cols, args.b.rows, args.b.cols},
                context);
}

template <typename T>
std::optional<Status> early_exit(const ColumnMajorGemm<T>& args, const Context& context) {
  const Matrix<const T>& a = args.a_transposed;
  const Matrix<const T>& b = args.b_transposed;
  return settle(args, a, b, {a.cols, a.rows, b.cols, b.rows}, context);
}

template <int block_rows, typename T>
std::optional<Status> early_exit(const Quantization<block_rows, T>& args) {
  const Footprint x(args.x);
  const Footprint values(args.values);
  const Footprint scales(args.scales.stored());
  if (const Status status = check_operands({x}, values); !status.ok()) return status;
  if (const Status status = check_operands({x, values}, scales); !status.ok()) return status;
  if (values.rows != x.rows || values.cols != x.cols) {
    return Status::refused("x and its values differ in shape");
  }
  if (!covers(args.scales, args.x.rows, args.x.cols, block_rows)) {
    return Status::refused("there must be one scale for each block of x; are they transposed?");
  }
  if (args.x.empty()) return Status{};
  return std::nullopt;
}

template std::optional<Status> early_exit(const ScaledGemm<e4m3>&, const Context&);
template std::optional<Status> early_exit(const ScaledGemm<fp16>&, const Context&);
template std::optional<Status> early_exit(const ColumnMajorGemm<e4m3>&, const Context&);
template std::optional<Status> early_exit(const ColumnMajorGemm<e4m3fnuz>&, const Context&);
template std::optional<Status> early_exit(const Quantization<1>&);
template std::optional<Status> early_exit(const Quantization<scale_block>&);
template std::optional<Status> early_exit(const Quantization<1, fp16>&);
template std::optional<Status> early_exit(const Quantization<scale_block, fp16>&);

}  // namespace ladder
