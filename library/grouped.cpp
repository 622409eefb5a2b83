/// @file
/// The installed header's grouped products, which chapter 25 answers.

#include "call.hpp"
#include "chapters/25_grouped_gemm/kernel.hpp"
#include "kernel_ladder/kernels.hpp"

namespace kernel_ladder {
namespace {

constexpr Gpus from_sm_80{80, std::numeric_limits<int>::max(),
                          "a grouped product needs a GPU of sm_80 or later"};

template <typename To, typename From>
ladder::Stack<To> stack_as(Call& call, const Stack<From>& stack) {
  if (stack.first.order != Order::row_major) call.refuse("a stack's matrices must be row-major");
  if (!is_valid_size(stack.count)) {
    call.refuse("a stack has a count that is negative or above 2^31-1");
    return {};
  }
  return {call.stored<To>(stack.first), static_cast<int>(stack.count), stack.step};
}

/// Returns the groups' ends as one row, with an element for each of the stack's experts.
template <typename T>
ladder::Matrix<const int> ends_for(const ladder::Stack<T>& experts, const std::int32_t* ends) {
  return {ends, 1, experts.count, experts.count};
}

template <typename T>
Status multiply_groups(Matrix<const T> a, Stack<const T> b, const std::int32_t* ends, Gate gate,
                       Matrix<T> c, const Context& context) {
  Call call;
  const auto experts = stack_as<const T>(call, b);
  const ladder::GroupedGemm<T> args{call.rows(a), experts, ends_for(experts, ends), call.rows(c),
                                    translate(gate)};
  call.need(from_sm_80);
  return call.run(ladder::grouped_gemm::gemm<T>, args, context);
}

}  // namespace

Status grouped_gemm(Matrix<const fp16> a, Stack<const fp16> b, const std::int32_t* ends, Gate gate,
                    Matrix<fp16> c, const Context& context) {
  return multiply_groups(a, b, ends, gate, c, context);
}

Status grouped_gemm(Matrix<const bf16> a, Stack<const bf16> b, const std::int32_t* ends, Gate gate,
                    Matrix<bf16> c, const Context& context) {
  return multiply_groups(a, b, ends, gate, c, context);
}

Status grouped_gemm_fp8(Matrix<const e4m3> a, Stack<const e4m3> b, Matrix<const float> a_scale,
                        Stack<const float> b_scale, const std::int32_t* ends, Gate gate,
                        Matrix<bf16> c, const Context& context) {
  Call call;
  const auto experts = stack_as<const ladder::e4m3>(call, b);
  const ladder::GroupedScaledGemm args{call.rows_as<const ladder::e4m3>(a),
                                       experts,
                                       call.scales(a_scale),
                                       stack_as<const float>(call, b_scale),
                                       ends_for(experts, ends),
                                       call.rows(c),
                                       translate(gate)};
  call.need(fp8);
  return call.run(ladder::grouped_gemm::gemm_fp8, args, context);
}

}  // namespace kernel_ladder
