/// @file
/// The rules that the emulator enforces, and the orders in which it runs things.

#include <gmock/gmock.h>

#include <set>

#include "common/emulator/launch.hpp"
#include "common/emulator/ptx.hpp"
#include "common/tile/descriptor.hpp"
#include "common/tile/tensor_map.hpp"

namespace ladder {
namespace {

using testing::AllOf;
using testing::HasSubstr;

struct Shared {
  float tile[2048];
  ptx::Barrier barrier;
};

Shared& shared() { return shared_memory<Shared>(); }

alignas(vector_bytes) float global[256];
std::vector<int> events;

/// The message of the kernel's Fault, or "" if it has none.
std::string fault_of(void (*kernel)(), int threads = warp_size, int cluster = 1) {
  std::ranges::fill(global, 5.0F);
  events.clear();
  emulator::confine_to({{"X", Footprint(Matrix<float>{global, 4, 32, 64}), true}});
  try {
    emulator::run({cluster, threads, sizeof(Shared), cluster}, kernel);
  } catch (const emulator::Fault& fault) {
    return fault.what();
  }
  return "";
}

CUtensorMap map_of_global() {
  return TensorMaps().describe(Matrix<fp16>{reinterpret_cast<fp16*>(global), 4, 64, 128}, 8);
}

TEST(Order, DependsOnTheSeedAndOnNothingElse) {
  const auto order = [](int seed) {
    emulator::seed(seed);
    EXPECT_EQ(fault_of([] { events.push_back(threadIdx.x); }, 100), "");
    return events;
  };
  const std::vector<int> first = order(1);
  EXPECT_EQ(std::set(first.begin(), first.end()).size(), 100U);
  EXPECT_EQ(first, order(1));
  EXPECT_NE(first, order(2));
}

TEST(Order, SharedMemoryStartsAsNanInEveryBlock) {
  const auto kernel = [] {
    EXPECT_TRUE(isnan(shared().tile[9]));
    shared().tile[9] = 1;
  };
  emulator::run({3, 1, sizeof(Shared)}, kernel);
}

TEST(Async, ACopyPoisonsItsTargetAndLandsOnlyAtItsWait) {
  const auto kernel = [] {
    float* tile = shared().tile;
    for (int i = 0; i < 3; ++i) {
      tile[i] = 1;
      ptx::cp_async_float(tile + i, global);
      if (i < 2) ptx::cp_async_commit_group();
    }
    ptx::cp_async_wait_group<1>();
    EXPECT_TRUE(tile[0] == 5 && isnan(tile[1]));
    ptx::cp_async_wait_group<0>();
    EXPECT_TRUE(tile[1] == 5 && isnan(tile[2])) << "the last copy is in no group";
  };
  EXPECT_EQ(fault_of(kernel, 1), "");
}

TEST(Async, ATmaStoreReadsSharedMemoryAtItsWait) {
  const auto kernel = [] {
    shared().tile[0] = 1;
    ptx::cp_async_bulk_tensor_store(map_of_global(), {}, shared().tile);
    ptx::cp_async_bulk_commit_group();
    shared().tile[0] = 2;
    ptx::cp_async_bulk_wait_group_read<0>();
  };
  EXPECT_EQ(fault_of(kernel, 1), "");
  EXPECT_EQ(global[0], 2);
}

TEST(Async, AWgmmaWritesItsSumsAtItsWait) {
  const auto kernel = [] {
    const std::uint64_t poison = matrix_descriptor(ptx::cvta_to_shared(shared().tile));
    ptx::WgmmaAccumulator<8> sums = {};
    ptx::wgmma_mma_async<fp16, 8>(sums, poison, poison, true);
    ptx::wgmma_commit_group();
    ptx::wgmma_wait_group<1>();
    EXPECT_EQ(sums[0][0], 0);
    ptx::wgmma_wait_group<0>(sums);
    EXPECT_TRUE(isnan(sums[0][0]));
  };
  EXPECT_EQ(fault_of(kernel, ptx::warpgroup_size), "");
}

TEST(Deadlock, SaysWhoWaitsForWhat) {
  const auto kernel = [] { threadIdx.x < 40 ? __syncthreads() : __syncwarp(); };
  EXPECT_THAT(fault_of(kernel, 64),
              AllOf(HasSubstr("deadlock"),
                    HasSubstr("block 0, threads 0-39: waits at __syncthreads, where 40 of 64 have"),
                    HasSubstr("threads 40-63: waits at __syncwarp for the lanes 0x000000ff")));
}

TEST(Deadlock, IsNotCausedByThreadsThatHaveExited) {
  const auto kernel = [] {
    if (threadIdx.x % 3 == 0) return;
    __syncwarp();
    __syncthreads();
    ptx::barrier_cluster_relaxed();
  };
  EXPECT_EQ(fault_of(kernel, 70, 2), "");
}

TEST(Deadlock, AnEndlessLoopIsStoppedToo) {
  const auto kernel = [] {
    while (true) __syncthreads();
  };
  emulator::allow_seconds(0.05);
  EXPECT_THAT(fault_of(kernel), HasSubstr("an endless loop?"));
  emulator::allow_seconds(60);
}

TEST(Fault, NamesTheRuleThatAThreadBroke) {
  const std::vector<std::pair<void (*)(), std::string>> kernels{
      {[] { ptx::cp_async(shared().tile + 1, global); },
       "misaligned: cp.async needs a multiple of 16"},
      {[] { ptx::cp_async(shared().tile, global + 1); }, "is 4 past one, at row 0, column 1 of X"},
      {[] { ptx::cp_async(global, global); }, "not from shared_memory()"},
      {[] { ptx::cp_async(shared().tile, global, 17); }, "16 bytes to read 17"},
      {[] { ptx::st_global_v4(global + 96, {}); },
       "writes 16 bytes at row 1, column 32 of X (4x32"},
      {[] { ptx::mbarrier_arrive(shared().barrier); }, "not initialised yet"},
      {[] { ptx::mbarrier_arrive_cluster(1, shared().barrier); }, "rank 1 in a cluster of 1"},
      {[] { __syncwarp(2); }, "not in the mask 0x00000002"},
      {[] { ptx::stmatrix(shared().tile, {}); }, "stmatrix without its whole warp"},
      {[] { ptx::cp_async_bulk_tensor_store({}, {}, shared().tile); }, "never encoded"},
      {[] { ptx::cp_async_bulk_tensor_store(map_of_global(), {0, 4}, shared().tile); },
       "column 4 does not"},
      {[] { ptx::cp_async_bulk_tensor_store(map_of_global(), {}, shared().tile + 4); },
       "a multiple of 128 bytes"},
      {[] { ptx::cp_async_bulk_tensor_store(map_of_global(), {}, shared().tile + 2016); },
       "out of bounds: a TMA box"},
      {[] { ptx::cp_async_bulk_tensor_store(map_of_global(), {}, shared().tile); },
       "has not waited for its TMA stores"},
      {[] {
         ptx::mbarrier_init(shared().barrier, 1);
         ptx::cp_async_bulk_tensor_load(shared().tile, map_of_global(), {}, shared().barrier);
       },
       "nobody has waited for a TMA load"}};
  for (const auto& [kernel, rule] : kernels) {
    EXPECT_THAT(fault_of(kernel, 1), AllOf(HasSubstr("block 0, thread 0: "), HasSubstr(rule)));
  }
}

TEST(Fault, ABlockMustOutliveTheOthersUseOfIt) {
  const auto kernel = [] {
    ptx::mbarrier_init(shared().barrier, 1);
    ptx::barrier_cluster_relaxed();
    if (ptx::cluster_ctarank() == 0) return;
    ptx::barrier_cluster_relaxed();  // Ends when the other block exits.
    ptx::mbarrier_arrive_cluster(0, shared().barrier);
  };
  EXPECT_THAT(fault_of(kernel, 1, 2), HasSubstr("block 0, which has exited"));
}

TEST(Fault, AWgmmaTakesAWholeWarpgroup) {
  const auto kernel = [] {
    const std::uint64_t tile = matrix_descriptor(ptx::cvta_to_shared(shared().tile));
    ptx::WgmmaAccumulator<8> sums = {};
    if (ptx::warp_index() != 2) ptx::wgmma_mma_async<fp16, 8>(sums, tile, tile, true);
  };
  EXPECT_THAT(fault_of(kernel, ptx::warpgroup_size), HasSubstr("not all four warps"));
}

TEST(Launch, RefusesAGridThatAGpuWouldRefuse) {
  EXPECT_TRUE(emulator::check_grid({8, 1024, 227 << 10, 8}).ok());
  for (const Grid& grid : {Grid{0, 32}, Grid{1, 1025}, Grid{3, 32, 0, 2}, Grid{16, 32, 0, 16},
                           Grid{1, 32, 228 << 10}, Grid{std::int64_t{1} << 31, 32}}) {
    EXPECT_FALSE(emulator::check_grid(grid).ok());
  }
}

}  // namespace
}  // namespace ladder
