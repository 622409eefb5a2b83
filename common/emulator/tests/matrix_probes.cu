/// @file
/// The forms of `mma`, WMMA, `wgmma` and TMA that other people's kernels use, and no chapter does.

#include <cuda.h>
#include <cudaTypedefs.h>
#include <mma.h>

#include "common/ptx/tma.cuh"
#include "common/ptx/wgmma.cuh"
#include "probe.cuh"

namespace ladder::probe {
namespace {

namespace wmma = nvcuda::wmma;

constexpr int operand_words = 4 << 10;

template <int form>
__global__ void other_mma(Word* output, const Word* in) {
  const Word* r = in + 6 * threadIdx.x;
  Word* d = output + 4 * threadIdx.x;
#define MMA(text)                                               \
  asm("{.reg .b32 z; mov.b32 z, 0; mma.sync.aligned." text ";}" \
      : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])          \
      : "r"(r[0]), "r"(r[1]), "r"(r[2]), "r"(r[3]), "r"(r[4]), "r"(r[5]))
  if (form == 0)
    MMA("m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {z,z,z,z}");
  if (form == 1) MMA("m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%8}, {z,z,z,z}");
  if (form == 2) MMA("m16n8k16.row.col.f16.f16.f16.f16 {%0,%1}, {%4,%5,%6,%7}, {%8,%9}, {%4,%9}");
  if (form == 3)
    MMA("m16n8k32.row.col.s32.s8.u8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%4,%5,z,z}");
}

/// C = A·B + C, where C starts as A·B in the other layout.
template <int m, int n, int k, typename In, typename T, typename Out, typename LayoutA,
          typename LayoutB>
__global__ void other_wmma(Word* output, const Word* in) {
  constexpr int stride = 32;
  auto* scratch = &shared_memory<Out>();
  wmma::fragment<wmma::matrix_a, m, n, k, In, LayoutA> a;
  wmma::fragment<wmma::matrix_b, m, n, k, In, LayoutB> b;
  wmma::fragment<wmma::accumulator, m, n, k, Out> c;
  wmma::load_matrix_sync(a, reinterpret_cast<const T*>(in), stride);
  wmma::load_matrix_sync(b, reinterpret_cast<const T*>(in + operand_words / 2), stride);
  wmma::fill_fragment(c, 0);
  wmma::mma_sync(c, a, b, c);
  wmma::store_matrix_sync(scratch, c, m, wmma::mem_col_major);
  wmma::load_matrix_sync(c, scratch, n, wmma::mem_row_major);
  wmma::mma_sync(c, a, b, c);
  wmma::store_matrix_sync(reinterpret_cast<Out*>(output), c, m, wmma::mem_col_major);
}

template <int m, int n, int k, typename In, typename T, typename Out>
void wmma_in_both_layouts(const std::string& name, const Word* in) {
  using Row = wmma::row_major;
  using Col = wmma::col_major;
  constexpr Grid grid{1, warp_size, 1024};
  run<other_wmma<m, n, k, In, T, Out, Row, Col>>("wmma " + name + ", row and col", grid, m * n, in);
  run<other_wmma<m, n, k, In, T, Out, Col, Row>>("wmma " + name + ", col and row", grid, m * n, in);
}

/// `fields` is a descriptor without its start.
template <bool a_in_registers>
__global__ void __launch_bounds__(ptx::warpgroup_size)
    transposed_wgmma(Word* output, const Word* in, std::uint64_t fields) {
  Word* shared = shared_memory<Word[operand_words]>();
  copy(shared, in, operand_words);
  ptx::fence_proxy_async();
  __syncthreads();
  const std::uint64_t a = fields | ptx::cvta_to_shared(shared) / 16;
  const std::uint64_t b = a + 64;
  const Word* r = in + 4 * threadIdx.x;
  float d[12] = {};
#define WGMMA(operands)                                                                     \
  asm volatile(                                                                             \
      "wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n24k16.f32.f16.f16 "       \
      "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11}, " operands                                  \
      "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"                 \
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), \
        "+f"(d[7]), "+f"(d[8]), "+f"(d[9]), "+f"(d[10]), "+f"(d[11])                        \
      : "l"(a), "l"(b), "r"(r[0]), "r"(r[1]), "r"(r[2]), "r"(r[3])                          \
      : "memory")
  if (a_in_registers) WGMMA("{%14,%15,%16,%17}, %13, 1, 1, 1, 1");
  if (!a_in_registers) WGMMA("%12, %13, 1, -1, 1, 1, 1");
  for (float& value : d) value += 0.5F;  // So that -0 and 0 agree.
  put(output, d, 12);
}

constexpr int box_words = 8 * 3 * 2;

__global__ void load_three_dimensions(Word* output, const __grid_constant__ CUtensorMap map) {
  __shared__ alignas(128) Word box[box_words];
  __shared__ ptx::Barrier barrier;
  ptx::mbarrier_init(barrier, 1);
  ptx::fence_proxy_async();
  ptx::mbarrier_arrive_expect_tx(barrier, sizeof box);
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {4, "
      "-1, 2}], [%2];" ::"r"(ptx::cvta_to_shared(box)),
      "l"(&map), "r"(ptx::cvta_to_shared(&barrier))
      : "memory");
  ptx::mbarrier_wait_parity(barrier, 0);
  copy(output, box, box_words);
}

CUtensorMap map_of_three_dimensions() {
  void* encode = nullptr;
  require(Status::of(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000,
                                                      cudaEnableDefault)),
          "finding the driver");
  const cuuint64_t size[] = {10, 5, 4};
  const cuuint64_t strides[] = {48, 320};
  const cuuint32_t box[] = {8, 3, 2};
  const cuuint32_t steps[] = {1, 1, 1};
  CUtensorMap map{};
  reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(encode)(
      &map, CU_TENSOR_MAP_DATA_TYPE_UINT32, 3, random_words(320), size, strides, box, steps,
      CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  return map;
}

}  // namespace

void matrix_probes() {
  const Word* halves = numbers<fp16>(operand_words, true);
  const Word* floats = numbers<float>(operand_words, true);
  const Word* bytes = random_words(operand_words);
  run<other_mma<0>>("mma tf32", {1, warp_size}, 4 * warp_size, floats);
  run<other_mma<1>>("mma fp16, k8", {1, warp_size}, 4 * warp_size, halves);
  run<other_mma<2>>("mma into fp16", {1, warp_size}, 4 * warp_size, halves);
  run<other_mma<3>>("mma int8", {1, warp_size}, 4 * warp_size, bytes);

  wmma_in_both_layouts<16, 16, 16, fp16, fp16, fp16>("into fp16", halves);
  wmma_in_both_layouts<32, 8, 16, fp16, fp16, float>("32x8", halves);
  wmma_in_both_layouts<8, 32, 16, bf16, bf16, float>("8x32 bf16",
                                                     numbers<bf16>(operand_words, true));
  wmma_in_both_layouts<16, 16, 8, wmma::precision::tf32, float, float>("tf32", floats);
  wmma_in_both_layouts<16, 16, 16, signed char, signed char, int>("int8", bytes);

  for (std::uint64_t swizzle = 0; swizzle < 4; ++swizzle) {
    const std::uint64_t fields = 2048 / 16 << 16 | std::uint64_t{1024 / 16} << 32 | swizzle << 62;
    const std::string name = "wgmma transposed, swizzle " + std::to_string(swizzle);
    constexpr Grid grid{1, ptx::warpgroup_size, operand_words * sizeof(Word)};
    run<transposed_wgmma<false>>(name, grid, 64 * 24, halves, fields);
    run<transposed_wgmma<true>>(name + ", A in registers", grid, 64 * 24, halves, fields);
  }
  run<load_three_dimensions>("TMA in three dimensions", {1, 1}, box_words,
                             map_of_three_dimensions());
}

}  // namespace ladder::probe
