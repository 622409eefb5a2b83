/// @file
/// Chapter 00: a whole CUDA program. It adds two vectors on the GPU, checks the sum and times it.
///
/// It uses nothing else of this project: `nvcc add.cu -o add && ./add [ELEMENTS]`.

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

/// Each thread adds one pair of elements. The threads beyond the vectors' end do nothing.
__global__ void add_kernel(const float* a, const float* b, float* c, unsigned n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

/// Ends the program if a call of the CUDA runtime has failed.
void check(cudaError_t error, const char* doing) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "error while %s: %s\n", doing, cudaGetErrorString(error));
  std::exit(1);
}

/// Queues the kernel, with a thread for each element, and returns without waiting for it.
void launch_add(const float* a, const float* b, float* c, unsigned n) {
  const unsigned threads = 256;
  const unsigned blocks = (n + threads - 1) / threads;  // This division rounds up.
  add_kernel<<<blocks, threads>>>(a, b, c, n);
  check(cudaGetLastError(), "launching the kernel");
}

/// Runs the kernel once more, and returns its time in milliseconds by the GPU's own clock.
float time_add(const float* a, const float* b, float* c, unsigned n) {
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  check(cudaEventCreate(&start), "creating an event");
  check(cudaEventCreate(&stop), "creating an event");

  check(cudaEventRecord(start), "starting the clock");
  launch_add(a, b, c, n);
  check(cudaEventRecord(stop), "stopping the clock");
  check(cudaEventSynchronize(stop), "running the kernel");

  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, stop), "reading the clock");
  check(cudaEventDestroy(start), "destroying an event");
  check(cudaEventDestroy(stop), "destroying an event");
  return milliseconds;
}

/// Computes c = a + b on the GPU, and returns the kernel's time in milliseconds.
float add_on_gpu(const float* a, const float* b, float* c, unsigned n) {
  const std::size_t bytes = n * sizeof(float);
  float* device_a = nullptr;
  float* device_b = nullptr;
  float* device_c = nullptr;
  check(cudaMalloc(&device_a, bytes), "allocating a");
  check(cudaMalloc(&device_b, bytes), "allocating b");
  check(cudaMalloc(&device_c, bytes), "allocating c");

  check(cudaMemcpy(device_a, a, bytes, cudaMemcpyHostToDevice), "copying a");
  check(cudaMemcpy(device_b, b, bytes, cudaMemcpyHostToDevice), "copying b");
  launch_add(device_a, device_b, device_c, n);
  const float milliseconds = time_add(device_a, device_b, device_c, n);
  check(cudaMemcpy(c, device_c, bytes, cudaMemcpyDeviceToHost), "copying c");

  check(cudaFree(device_a), "freeing a");
  check(cudaFree(device_b), "freeing b");
  check(cudaFree(device_c), "freeing c");
  return milliseconds;
}

/// Returns the number of elements that the command line asks for.
unsigned elements(int argc, char** argv) {
  if (argc == 1) return 1'000'000;
  char* end = nullptr;
  const long long n = std::strtoll(argv[1], &end, 10);
  if (argc == 2 && *end == '\0' && n >= 1 && n <= INT_MAX) return static_cast<unsigned>(n);
  std::fprintf(stderr, "give one argument, the number of elements, from 1 to %d\n", INT_MAX);
  std::exit(2);
}

}  // namespace

int main(int argc, char** argv) {
  const unsigned n = elements(argc, argv);
  std::vector<float> a(n);
  std::vector<float> b(n);
  std::vector<float> c(n);
  for (unsigned i = 0; i < n; ++i) {
    a[i] = static_cast<float>(i % 1000 + 1);
    b[i] = static_cast<float>(i % 7);
  }

  const float milliseconds = add_on_gpu(a.data(), b.data(), c.data(), n);

  for (unsigned i = 0; i < n; ++i) {
    if (c[i] != a[i] + b[i]) {
      std::fprintf(stderr, "c[%u] is %g, but should be %g\n", i, c[i], a[i] + b[i]);
      return 1;
    }
  }
  std::printf("All %u sums are right.\n", n);

  const double bytes = 3.0 * n * sizeof(float);  // The kernel reads two vectors and writes one.
  if (milliseconds > 0) {                        // The emulator times nothing.
    std::printf("The kernel took %.1f us: %.0f GB/s.\n", 1e3 * milliseconds,
                bytes / milliseconds / 1e6);
  }
}
