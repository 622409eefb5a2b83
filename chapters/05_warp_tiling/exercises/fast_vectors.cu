/// @file
/// Make it fast. This kernel computes y[i] = 2 * x[i] + 1, and all its accesses are coalesced.
///
/// But it moves only 128 bytes with each request, and a warp can move 512. x and y start on a
/// multiple of 16 bytes, and n can be any number.

constexpr int threads = 256;

#if SKELETON
__global__ void map_kernel(const float* x, float* y, int n) {
  const int i = blockIdx.x * threads + threadIdx.x;
  if (i < n) y[i] = 2 * x[i] + 1;
}

void solve(const float* x, float* y, int n) {
  map_kernel<<<(n + threads - 1) / threads, threads>>>(x, y, n);
}
#else
/// A thread takes four elements. The one that has fewer than four takes them one by one.
__global__ void map_kernel(const float* x, float* y, int n) {
  const int i = 4 * (blockIdx.x * threads + threadIdx.x);
  if (i + 4 <= n) {
    const float4 v = reinterpret_cast<const float4*>(x)[i / 4];
    reinterpret_cast<float4*>(y)[i / 4] = {2 * v.x + 1, 2 * v.y + 1, 2 * v.z + 1, 2 * v.w + 1};
  } else {
    for (int j = i; j < n; ++j) y[j] = 2 * x[j] + 1;
  }
}

void solve(const float* x, float* y, int n) {
  map_kernel<<<(n + 4 * threads - 1) / (4 * threads), threads>>>(x, y, n);
}
#endif
