/// @file
/// Launches that each make one pattern of accesses, in each kind of memory, for counters.py. The
/// program prints a name for each launch.

#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include <cstdio>
#include <functional>
#include <random>
#include <string>
#include <vector>

namespace {

constexpr int lanes = 32;
constexpr int elements = 1088;

/// The element that each lane accesses. A lane with -1 takes no part.
struct Pattern {
  int index[lanes];
};

template <typename T>
__global__ void access_kernel(const T* in, T* out, const __grid_constant__ Pattern pattern) {
  __shared__ T tile[elements];
  const int index = pattern.index[threadIdx.x];
  if (index >= 0) tile[index] = in[index];
  __syncthreads();
  if (index >= 0) out[index] = tile[index * blockDim.y];
}

/// Each lane copies from its place in the pattern to its own place in the tile.
template <typename T>
__global__ void copy_kernel(const T* in, T* out, const __grid_constant__ Pattern pattern) {
  __shared__ T tile[lanes];
  const int index = pattern.index[threadIdx.x];
  if (index < 0) return;
  __pipeline_memcpy_async(&tile[threadIdx.x], &in[index], sizeof(T));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  out[threadIdx.x] = tile[threadIdx.x];
}

/// The textbook's product, whose loads from `a_tile` ptxas merges unless its rows are padded.
template <int side, int padding>
__global__ void tiled_kernel(const float* in, float* out, int depth) {
  __shared__ float a_tile[side][side + padding];
  __shared__ float b_tile[side][side];
  float sum = 0;
  for (int first = 0; first < depth; first += side) {
    a_tile[threadIdx.y][threadIdx.x] = in[threadIdx.y * depth + first + threadIdx.x];
    b_tile[threadIdx.y][threadIdx.x] = in[(first + threadIdx.y) * side + threadIdx.x];
    __syncthreads();
    for (int k = 0; k < side; ++k) sum += a_tile[threadIdx.y][k] * b_tile[k][threadIdx.x];
    __syncthreads();
  }
  out[threadIdx.y * side + threadIdx.x] = sum;
}

__global__ void matrix_kernel(const uint4* in, uint4* out,
                              const __grid_constant__ Pattern pattern) {
  __shared__ uint4 tile[elements];
  const auto row =
      static_cast<unsigned>(__cvta_generic_to_shared(&tile[max(pattern.index[threadIdx.x], 0)]));
  uint4 v{};
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %1, %1, %1};" ::"r"(row),
               "r"(in->x)
               : "memory");
  __syncwarp();
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
               : "r"(row)
               : "memory");
  out[threadIdx.x] = v;
}

template <typename Layout>
__global__ void wmma_kernel(const __half* in, float* out, int stride) {
  namespace wmma = nvcuda::wmma;
  __shared__ alignas(32) __half tile[16 * 72];
  __shared__ alignas(32) float result[16 * 72];
  for (int i = threadIdx.x; i < 16 * stride; i += lanes) tile[i] = in[i];
  __syncthreads();
  wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, Layout> a;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, Layout> b;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> c;
  constexpr auto layout =
      std::is_same_v<Layout, wmma::row_major> ? wmma::mem_row_major : wmma::mem_col_major;
  wmma::load_matrix_sync(a, tile, stride);
  wmma::load_matrix_sync(b, in, stride);
  wmma::load_matrix_sync(c, out, stride, layout);
  wmma::mma_sync(c, a, b, c);
  wmma::store_matrix_sync(result, c, stride, layout);
  __syncthreads();
  out[threadIdx.x] = result[threadIdx.x % 16];
}

std::vector<std::pair<std::string, Pattern>> patterns() {
  std::vector<std::pair<std::string, Pattern>> all;
  const auto add = [&](const std::string& name, const std::function<int(int)>& index) {
    Pattern& pattern = all.emplace_back(name, Pattern{}).second;
    for (int lane = 0; lane < lanes; ++lane) pattern.index[lane] = index(lane);
  };
  for (const int stride : {0, 1, 2, 3, 8, 32, 33})
    add("stride " + std::to_string(stride), [=](int i) { return i * stride; });
  for (const int group : {2, 4, 16}) {
    add("groups of " + std::to_string(group), [=](int i) { return i / group; });
    add("period " + std::to_string(group), [=](int i) { return i % group; });
  }
  add("shifted", [](int i) { return i + 1; });
  add("odd lanes", [](int i) { return i % 2 == 0 ? -1 : i; });
  add("five lanes", [](int i) { return i < 5 ? 32 * i : -1; });
  add("five of eight", [](int i) { return i % 8 < 5 ? i / 8 * 5 + i % 8 : -1; });
  add("random", [random = std::mt19937()](int) mutable { return random() % elements; });
  return all;
}

}  // namespace

int main() {
  void* in = nullptr;
  void* out = nullptr;
  for (void** memory : {&in, &out}) {
    cudaMalloc(memory, elements * sizeof(uint4));
    cudaMemset(*memory, 0, elements * sizeof(uint4));
  }
  for (const auto& [name, pattern] : patterns()) {
    const auto launch = [&, &name = name, &pattern = pattern]<typename T>(
                            const char* what, void (*kernel)(const T*, T*, Pattern)) {
      std::printf("%s, %s\n", what, name.c_str());
      kernel<<<1, lanes>>>(static_cast<T*>(in), static_cast<T*>(out), pattern);
    };
    launch("1 byte", access_kernel<char>);
    launch("2 bytes", access_kernel<short>);
    launch("4 bytes", access_kernel<int>);
    launch("8 bytes", access_kernel<int2>);
    launch("16 bytes", access_kernel<int4>);
    launch("cp.async of 4 bytes", copy_kernel<int>);
    launch("cp.async of 16 bytes", copy_kernel<int4>);
    launch("matrices", matrix_kernel);
  }
  for (const int stride : {16, 24, 64, 72}) {
    std::printf("WMMA by rows, stride %d\nWMMA by columns, stride %d\n", stride, stride);
    wmma_kernel<nvcuda::wmma::row_major>
        <<<1, lanes>>>(static_cast<__half*>(in), static_cast<float*>(out), stride);
    wmma_kernel<nvcuda::wmma::col_major>
        <<<1, lanes>>>(static_cast<__half*>(in), static_cast<float*>(out), stride);
  }
  const std::vector<std::pair<int, decltype(&tiled_kernel<16, 0>)>> tiled{
      {16, &tiled_kernel<16, 0>},
      {16, &tiled_kernel<16, 1>},
      {16, &tiled_kernel<16, 2>},
      {32, &tiled_kernel<32, 0>}};
  for (const auto& [side, kernel] : tiled) {
    static int number = 0;
    std::printf("tiled product %d\n", ++number);
    kernel<<<1, dim3(side, side)>>>(static_cast<float*>(in), static_cast<float*>(out), 64);
  }
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
