#include "common/harness/gpu/delay_kernels.hpp"

#include "common/harness/data/parallel.cuh"
#include "common/ptx/griddepcontrol.cuh"

namespace ladder {
namespace {

constexpr long long spin_cycles = 400'000;

__device__ void wait_a_while() {
  const long long start = clock64();
  while (clock64() - start < spin_cycles) {
  }
}

__global__ void harness_spin() { wait_a_while(); }

__global__ void harness_copy_late(const uint4* source, uint4* target, std::size_t count) {
  ptx::griddepcontrol_launch_dependents();
  wait_a_while();
  for (std::size_t i = threadIdx.x; i < count; i += blockDim.x) target[i] = source[i];
}

}  // namespace

void spin(cudaStream_t stream) { require(launch<harness_spin>({1, 1}, {stream}), "spinning"); }

void copy_late(const Allocation& source, const Allocation& target, cudaStream_t stream) {
  require(launch<harness_copy_late>({1, loop_threads}, {stream}, source.data<uint4>(),
                                    target.data<uint4>(), source.size() / sizeof(uint4)),
          "copying an input");
}

}  // namespace ladder
