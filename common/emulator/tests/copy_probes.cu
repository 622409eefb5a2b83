/// @file
/// `cp.async`, TMA, mbarriers and clusters.

#include <cudaTypedefs.h>

#include "common/ptx/cp_async.cuh"
#include "common/ptx/tma.cuh"
#include "probe.cuh"

namespace ladder::probe {
namespace {

constexpr int tile_words = 1024;

struct Shared {
  Word tile[tile_words];
  ptx::Barrier full;
  ptx::Barrier done;
};
constexpr Grid one_warp{1, warp_size, sizeof(Shared)};

/// Gives the tile known contents, so that what an instruction leaves alone is compared too.
__device__ Shared& prepare(int arrivals) {
  auto& shared = ptx::keep_address(shared_memory<Shared>());
  for (int i = threadIdx.x; i < tile_words; i += blockDim.x) shared.tile[i] = 0x01010000 * i + i;
  if (threadIdx.x == 0) {
    ptx::mbarrier_init(shared.full, arrivals);
    ptx::mbarrier_init(shared.done, 2 * warp_size);
  }
  ptx::fence_mbarrier_init();
  ptx::fence_proxy_async();
  __syncthreads();
  ptx::barrier_cluster_relaxed();
  return shared;
}

/// The first group copies 0 to 16 bytes of a vector. Floats follow, which report to a barrier.
__global__ void async_copies(Word* output, const Word* in) {
  auto& shared = prepare(warp_size);
  const unsigned lane = threadIdx.x;
  ptx::cp_async(shared.tile + 4 * lane, in + 4 * (lane ^ 7), lane % 17);
  ptx::cp_async_commit_group();
  ptx::cp_async_float(reinterpret_cast<float*>(shared.tile) + 200 + lane,
                      reinterpret_cast<const float*>(in) + 3 * lane);
  ptx::cp_async_commit_group();
  ptx::cp_async_wait_group<1>();
  output[tile_words + lane] = shared.tile[4 * lane];
  ptx::cp_async_mbarrier_arrive_noinc(shared.full);
  ptx::mbarrier_wait_parity(shared.full, 0);
  copy(output, shared.tile, tile_words);
}

/// Two warps take turns, through five phases. Parity 1 of a new barrier has already ended.
__global__ void phases(Word* output) {
  auto& shared = prepare(2 * warp_size);
  Word seen = 0;
  for (int turn = 0; turn < 5; ++turn) {
    ptx::mbarrier_wait_parity(shared.done, (turn & 1) ^ 1);
    shared.tile[threadIdx.x] = turn + threadIdx.x;
    ptx::mbarrier_arrive(shared.full);
    ptx::mbarrier_wait_parity(shared.full, turn & 1);
    seen = 67 * seen + shared.tile[threadIdx.x ^ 33];
    ptx::mbarrier_arrive(shared.done);
  }
  output[threadIdx.x] = seen;
}

/// A matrix whose rows end partway through 16 bytes.
struct Map {
  static constexpr int rows = 21;
  static constexpr int row_bytes = 150;
  static constexpr cuuint64_t pitch = 176;
  static constexpr int words = rows * pitch / sizeof(Word);
  static constexpr int box_rows = 12;

  Map(Word* data, int element_bytes, int swizzle) : box_bytes(box_rows * (16 << swizzle)) {
    void* function = nullptr;
    require(Status::of(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000,
                                                        cudaEnableDefault)),
            "finding the encoder");
    const cuuint64_t size[] = {cuuint64_t(row_bytes / element_bytes), rows};
    const cuuint32_t box[] = {cuuint32_t((16 << swizzle) / element_bytes), box_rows};
    const cuuint32_t steps[] = {1, 1};
    const CUresult result = reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(function)(
        &map, element_bytes == 1 ? CU_TENSOR_MAP_DATA_TYPE_UINT8 : CU_TENSOR_MAP_DATA_TYPE_UINT16,
        2, data, size, &pitch, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
        static_cast<CUtensorMapSwizzle>(swizzle), CU_TENSOR_MAP_L2_PROMOTION_NONE,
        CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    require(result == CUDA_SUCCESS ? Status{} : Status::refused("refused"), "encoding a map");
  }

  CUtensorMap map{};
  int box_bytes;
};

__global__ void load_box(Word* output, const __grid_constant__ Map map, Position at, int offset) {
  auto& shared = prepare(1);
  if (threadIdx.x == 0) {
    ptx::mbarrier_arrive_expect_tx(shared.full, map.box_bytes);
    offset == 0 ? ptx::cp_async_bulk_tensor_load(shared.tile, map.map, at, shared.full)
                : ptx::cp_async_bulk_tensor_load(shared.tile + offset, map.map, at, shared.full,
                                                 ptx::createpolicy_evict_first());
  }
  ptx::mbarrier_wait_parity(shared.full, 0);
  copy(output, shared.tile, tile_words);
}

__global__ void store_box(Word* /*output*/, const __grid_constant__ Map map, Position at,
                          bool hint) {
  auto& shared = prepare(1);
  if (threadIdx.x == 0 && hint)
    ptx::cp_async_bulk_tensor_store(map.map, at, shared.tile, ptx::createpolicy_evict_first());
  if (threadIdx.x == 0 && !hint) ptx::cp_async_bulk_tensor_store(map.map, at, shared.tile);
  ptx::cp_async_bulk_commit_group();
  ptx::cp_async_bulk_wait_group_read<0>();
}

__global__ void plain_bytes(Word* output, const Word* in) {
  auto& shared = prepare(1);
  if (threadIdx.x == 0) {
    ptx::mbarrier_arrive_expect_tx(shared.full, 48);
    ptx::cp_async_bulk(shared.tile + 12, in + 4, 48, shared.full);
  }
  ptx::mbarrier_wait_parity(shared.full, 0);
  copy(output, shared.tile, 32);
}

/// Each of two blocks multicasts one box, sends the other a vector from each lane, and arrives at
/// both blocks' second barrier.
__global__ void pairs(Word* output, const __grid_constant__ Map map) {
  auto& shared = prepare(1);
  const int rank = ptx::cluster_ctarank();
  if (threadIdx.x == 0) {
    ptx::mbarrier_arrive_expect_tx(shared.full, 2 * map.box_bytes + warp_size * vector_bytes);
    const Position at{static_cast<int>(4 * blockIdx.x), 8};
    rank == 0 ? ptx::cp_async_bulk_tensor_multicast(shared.tile, map.map, at, shared.full, 2)
              : ptx::cp_async_bulk_tensor_multicast(shared.tile + 512, map.map, at, shared.full, 2,
                                                    ptx::createpolicy_evict_first());
  }
  const float values[4] = {1.0F * blockIdx.x, 1.0F * threadIdx.x, 1.0F * rank, 7};
  ptx::st_async(ptx::mapa(1 - rank, shared.tile + 384 + 4 * threadIdx.x), values,
                ptx::mapa(1 - rank, &shared.full));
  ptx::mbarrier_wait_parity(shared.full, 0);
  for (int other = 0; other < 2; ++other) ptx::mbarrier_arrive_cluster(other, shared.done);
  ptx::mbarrier_wait_parity(shared.done, 0);
  copy(output + blockIdx.x * tile_words, shared.tile, tile_words);
  ptx::barrier_cluster_relaxed();
}

}  // namespace

void copy_probes() {
  run<async_copies>("cp.async", one_warp, tile_words + warp_size, random_words(4 * warp_size));
  run<phases>("mbarrier phases", {1, 2 * warp_size, sizeof(Shared)}, 2 * warp_size);
  run<plain_bytes>("TMA without a map", one_warp, 64, random_words(64));

  Word* matrix = random_words(Map::words);
  for (const int swizzle : {0, 1, 2, 3}) {
    for (const int bytes : {1, 2}) {
      const std::string kind =
          ", span " + std::to_string(16 << swizzle) + ", " + std::to_string(8 * bytes) + " bits";
      const Map map(matrix, bytes, swizzle);
      const Position inside{3, 16 / bytes};
      const Position corner{15, (swizzle == 0 ? 144 : 128) / bytes};
      run<load_box>("TMA load" + kind, one_warp, tile_words, map, inside, 0);
      run<load_box>("TMA load past the end" + kind, one_warp, tile_words, map, corner, 0);
      run<load_box>("TMA load before the start" + kind, one_warp, tile_words, map,
                    Position{-2, -16 / bytes}, 0);
      run<load_box>("TMA load partway into the pattern" + kind, one_warp, tile_words, map, inside,
                    96);
      Word* target = zeros(Map::words);
      run_into<store_box>(target, "TMA store past the end" + kind, one_warp, Map::words,
                          Map(target, bytes, swizzle), corner, bytes == 1);
    }
  }
  run<pairs>("multicast, st.async and remote arrivals", {4, warp_size, sizeof(Shared), 2},
             4 * tile_words, Map(matrix, 2, 3));
}

}  // namespace ladder::probe
