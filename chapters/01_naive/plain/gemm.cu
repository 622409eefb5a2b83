/// @file
/// Chapter 01's kernel in plain CUDA, as a program of its own: raw pointers, a grid and blocks of
/// two dimensions, and none of this project's helpers.

#include <cstddef>
#include <cstdio>
#include <vector>

namespace {

__global__ void gemm_kernel(const float* a, const float* b, float* c, int m, int n, int k) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  const int col = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= m || col >= n) return;

  float sum = 0;
  for (int i = 0; i < k; ++i) sum += a[row * k + i] * b[i * n + col];
  c[row * n + col] = sum;
}

cudaError_t launch_gemm(const float* a, const float* b, float* c, int m, int n, int k) {
  const dim3 block(32, 32);
  const dim3 grid((m + block.x - 1) / block.x, (n + block.y - 1) / block.y);
  gemm_kernel<<<grid, block>>>(a, b, c, m, n, k);
  return cudaGetLastError();
}

/// Computes C = A·B on the GPU. One allocation holds A, then B, and then C.
cudaError_t gemm_on_gpu(const std::vector<float>& a, const std::vector<float>& b,
                        std::vector<float>& c, int m, int n, int k) {
  const auto copy = [](float* to, const float* from, std::size_t count) {
    // With `cudaMemcpyDefault`, the runtime tells the direction from the pointers.
    return cudaMemcpy(to, from, count * sizeof(float), cudaMemcpyDefault);
  };
  float* device_a = nullptr;
  cudaError_t error = cudaMalloc(&device_a, (a.size() + b.size() + c.size()) * sizeof(float));
  if (error != cudaSuccess) return error;
  float* device_b = device_a + a.size();
  float* device_c = device_b + b.size();
  error = copy(device_a, a.data(), a.size());
  if (error == cudaSuccess) error = copy(device_b, b.data(), b.size());
  if (error == cudaSuccess) error = launch_gemm(device_a, device_b, device_c, m, n, k);
  if (error == cudaSuccess) error = copy(c.data(), device_c, c.size());
  cudaFree(device_a);
  return error;
}

}  // namespace

int main() {
  // No size is a multiple of 32, and the elements are small integers, whose sums are exact.
  constexpr int m = 100;
  constexpr int n = 70;
  constexpr int k = 50;
  std::vector<float> a(std::size_t{m} * k);
  std::vector<float> b(std::size_t{k} * n);
  std::vector<float> c(std::size_t{m} * n);
  for (std::size_t i = 0; i < a.size(); ++i) a[i] = static_cast<float>(i % 13);
  for (std::size_t i = 0; i < b.size(); ++i) b[i] = static_cast<float>(i % 11);

  if (const cudaError_t error = gemm_on_gpu(a, b, c, m, n, k); error != cudaSuccess) {
    std::fprintf(stderr, "error: %s\n", cudaGetErrorString(error));
    return 1;
  }

  for (int row = 0; row < m; ++row) {
    for (int col = 0; col < n; ++col) {
      float sum = 0;
      for (int i = 0; i < k; ++i) sum += a[row * k + i] * b[i * n + col];
      if (c[row * n + col] != sum) {
        std::fprintf(stderr, "C is wrong at row %d, column %d\n", row, col);
        return 1;
      }
    }
  }
  std::printf("All %d elements of C are right.\n", m * n);
}
