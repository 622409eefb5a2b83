/// @file
/// The norms' baseline: the plainest kernel that moves their bytes.

#include <cstring>

#include "common/core/launch.cuh"
#include "common/jobs/norm/job.hpp"

namespace ladder {
namespace {

constexpr int threads = 256;

template <typename Pair>
__device__ uint4 add_pairs(const uint4& first, const uint4& second) {
  Pair sums[4];
  Pair others[4];
  std::memcpy(static_cast<void*>(sums), &first, sizeof first);
  std::memcpy(static_cast<void*>(others), &second, sizeof second);
  for (int i = 0; i < 4; ++i) sums[i] = __hadd2(sums[i], others[i]);
  uint4 bits;
  std::memcpy(&bits, static_cast<const void*>(sums), sizeof bits);
  return bits;
}

/// Adds two inputs into `sum`. To write as many bytes as a norm with two outputs, it also stores
/// the result in `copy`: all of it for the serving form, and half of it for the FP8 form.
template <typename Pair, NormOutput output>
__global__ void __launch_bounds__(threads) harness_add(const uint4* first, const uint4* second,
                                                       uint4* sum, void* copy, std::int64_t count) {
  const auto i = std::int64_t{blockIdx.x} * threads + threadIdx.x;
  if (i >= count) return;
  const uint4 mine = first[i];
  const uint4 theirs = second[i];
  const uint4 bits = add_pairs<Pair>(mine, theirs);
  sum[i] = bits;
  if constexpr (output == NormOutput::serving) static_cast<uint4*>(copy)[i] = bits;
  if constexpr (output == NormOutput::fp8) static_cast<uint2*>(copy)[i] = {bits.x, bits.y};
}

template <NormOutput output>
Status launch_add(const Call& call, const Context& context) {
  const std::int64_t count = call.inputs[0].count() / vector_size<bf16>;
  const Grid grid{count == 0 ? 1 : ceil_div(count, threads), threads};
  const auto* first = static_cast<const uint4*>(call.inputs[0].data);
  const auto* second = static_cast<const uint4*>(call.inputs[1].data);
  auto* sum = static_cast<uint4*>(call.outputs[output == NormOutput::plain ? 0 : 1].data);
  void* copy = call.outputs[0].data;
  return call.inputs[0].type == ElementType::fp16
             ? launch<harness_add<__half2, output>>(grid, context, first, second, sum, copy, count)
             : launch<harness_add<__nv_bfloat162, output>>(grid, context, first, second, sum, copy,
                                                           count);
}

}  // namespace

Status elementwise_add(const Call& call, NormOutput output, const Context& context) {
  if (output == NormOutput::plain) return launch_add<NormOutput::plain>(call, context);
  if (output == NormOutput::serving) return launch_add<NormOutput::serving>(call, context);
  return launch_add<NormOutput::fp8>(call, context);
}

}  // namespace ladder
