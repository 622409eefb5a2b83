/// @file
/// Make it fast. This softmax is right, and coalesced, but it reads every row three times.
///
/// A warp takes a row, and a row has at most 1024 columns.

template <typename Combine>
__device__ float warp_reduce(float value, Combine combine) {
  for (int bit = 16; bit > 0; bit /= 2) value = combine(value, __shfl_xor_sync(~0U, value, bit));
  return value;
}

__global__ void softmax_kernel(const float* x, float* out, int cols) {
  x += blockIdx.x * cols;
  out += blockIdx.x * cols;
  const int lane = threadIdx.x;

#if SKELETON
  float most = -INFINITY;
  for (int col = lane; col < cols; col += 32) most = fmaxf(most, x[col]);
  most = warp_reduce(most, [](float a, float b) { return fmaxf(a, b); });

  float sum = 0;
  for (int col = lane; col < cols; col += 32) sum += expf(x[col] - most);
  sum = warp_reduce(sum, [](float a, float b) { return a + b; });

  for (int col = lane; col < cols; col += 32) out[col] = expf(x[col] - most) / sum;
#elif NAIVE
  float kept[1024 / 32];
  float most = -INFINITY;
  for (int col = lane; col < cols; col += 32) most = fmaxf(most, kept[col / 32] = x[col]);
  most = warp_reduce(most, [](float a, float b) { return fmaxf(a, b); });
  float sum = 0;
  for (int col = lane; col < cols; col += 32) sum += expf(kept[col / 32] - most);
  sum = warp_reduce(sum, [](float a, float b) { return a + b; });
  for (int col = lane; col < cols; col += 32) out[col] = expf(kept[col / 32] - most) / sum;
#else
  // The loops have a fixed length, so that they are unrolled and `kept` stays in registers.
  constexpr int each = 1024 / 32;
  float kept[each];
  float most = -INFINITY;
#pragma unroll
  for (int i = 0; i < each; ++i) {
    kept[i] = lane + 32 * i < cols ? x[lane + 32 * i] : -INFINITY;
    most = fmaxf(most, kept[i]);
  }
  most = warp_reduce(most, [](float a, float b) { return fmaxf(a, b); });

  float sum = 0;
#pragma unroll
  for (float& value : kept) {
    value = expf(value - most);
    sum += value;
  }
  sum = warp_reduce(sum, [](float a, float b) { return a + b; });

#pragma unroll
  for (int i = 0; i < each; ++i) {
    if (lane + 32 * i < cols) out[lane + 32 * i] = kept[i] / sum;
  }
#endif
}

void solve(const float* x, float* out, int rows, int cols) {
  softmax_kernel<<<rows, 32>>>(x, out, cols);
}
