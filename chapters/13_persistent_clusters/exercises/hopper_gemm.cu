/// @file
/// Write a Hopper GEMM, C = A·Bᵀ in fp16 with fp32 accumulators, from a blank page.
///
/// Every row starts on 16 bytes, and the sizes can be anything. The budget asks for a persistent,
/// warp-specialised kernel, with large tiles or a multicast. With a Hopper GPU, your kernel is then
/// timed beside cuBLAS at 4096x4096x4096. The rest of chapter 13 says how to go on from there.
/// chapters/12_warp_specialization/exercises/stages.cuh shows which headers you need.

#include "common/core/gemm.hpp"
#include "common/core/launch.cuh"

using namespace ladder;

#if SKELETON
__global__ void gemm_kernel(GemmNT<fp16> args) {
  // TODO: Write the kernel, and its parameters and grid below.
}

Status solve(const GemmNT<fp16>& args, const Context& context) {
  return launch<gemm_kernel>({1, 384}, context, args);
}
#else
#include "chapters/13_persistent_clusters/steps/3_multicast.cu"  // NOLINT(bugprone-suspicious-include)

Status solve(const GemmNT<fp16>& args, const Context& context) {
  return persistent_clusters::steps::multicast(args, context);
}
#endif
