/// @file
/// Write a tensor-core GEMM, C = A·Bᵀ in fp16 with fp32 accumulators, from a blank page.
///
/// A is M×K and B is N×K. Every row starts on 16 bytes, and the sizes can be anything. The budget
/// asks for all that chapters 08 to 10 taught, with tiles large enough to keep the tensor cores
/// fed. The headers of "swizzle" will help, with common/ptx/cp_async.cuh and
/// common/tile/swizzle.hpp. With a GPU, your kernel is then timed beside cuBLAS at 4096x4096x4096.

#include "common/core/gemm.hpp"
#include "common/core/launch.cuh"

using namespace ladder;

#if SKELETON
__global__ void gemm_kernel(GemmNT<fp16> args) {
  // TODO: Write the kernel, and its grid below.
}

Status solve(const GemmNT<fp16>& args, const Context& context) {
  return launch<gemm_kernel>({1, 128}, context, args);
}
#else
#include "chapters/10_async_copies/kernel.cu"  // NOLINT(bugprone-suspicious-include)

Status solve(const GemmNT<fp16>& args, const Context& context) {
  return async_copies::gemm(args, context);
}
#endif
