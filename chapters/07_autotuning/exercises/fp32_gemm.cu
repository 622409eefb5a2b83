/// @file
/// Write an fp32 GEMM, C = A·B, from a blank page. It takes any shape, and rows of any alignment.
///
/// The budget asks for all that chapters 02 to 06 taught. Add one idea at a time, and watch its
/// line turn to "yes". Plain CUDA will do, or take what you like from common/tile: tile_order.hpp,
/// vector_access.cuh and warp_layout.hpp. With a GPU, your kernel is then timed beside cuBLAS at
/// 4096x4096x4096.

#include "common/core/gemm.hpp"
#include "common/core/launch.cuh"

using namespace ladder;

#if SKELETON
__global__ void gemm_kernel(Gemm args) {
  // TODO: Write the kernel, and its grid below.
}

Status solve(const Gemm& args, const Context& context) {
  return launch<gemm_kernel>({1, 256}, context, args);
}
#else
#include "chapters/06_double_buffering/steps/1_double_buffer.cu"  // NOLINT(bugprone-suspicious-include)

Status solve(const Gemm& args, const Context& context) {
  return double_buffering::steps::double_buffer(args, context);
}
#endif
