/// @file
/// Runs a grid, a cluster at a time, in the orders that are most likely to show a race.
///
/// A warp is drawn at random and runs for as long as it can, so it gets as far ahead of the others
/// as the barriers let it. Its lanes are not in step either: each runs alone until it must wait.

#include <algorithm>
#include <bit>
#include <ctime>
#include <numeric>
#include <random>

#include "common/emulator/builtins.hpp"
#include "common/emulator/machine.hpp"
#include "common/emulator/memory.hpp"

uint3 threadIdx;
uint3 blockIdx;
dim3 blockDim;
dim3 gridDim;

namespace ladder::emulator {
namespace {

std::mt19937_64 dice;
bool warp_yielded = false;
double allowed_seconds = 60;
std::clock_t launch_time = 0;

/// Gives control to the scheduler. The clock is slow to read, so it is read seldom.
void step_aside() {
  static unsigned calls = 0;
  if (++calls % 1024 == 0 && std::clock() - launch_time > allowed_seconds * CLOCKS_PER_SEC) {
    fault("is still running, long after the launch should have ended: an endless loop?");
  }
  self->fiber.suspend();
}

/// Shared memory goes with its block, so nothing may still be on its way to or from it.
void check_block_exit(const Block& block) {
  for (const InFlight& operation : cluster.in_flight) {
    if (operation.target != &block) continue;
    fault(fmt::format("is the last of its block to exit, and nobody has waited for a {} into it",
                      operation.instruction));
  }
  for (const Thread& thread : block.threads) {
    if (!thread.stores.idle()) {
      fault(
          fmt::format("is the last of its block to exit, and thread {} has not waited for its "
                      "TMA stores to read shared memory",
                      thread.index));
    }
  }
}

/// Each warp runs its part of a wgmma alone, so this is where one that stayed away is noticed.
void check_wgmma_counts(const Block& block) {
  constexpr std::size_t group = 4 * warp_size;
  const auto count = [&](std::size_t thread) {
    return thread < block.threads.size() ? block.threads[thread].warp->wgmmas.started() : 0;
  };
  for (std::size_t thread = 0; thread < round_up(block.threads.size(), group);
       thread += warp_size) {
    if (count(thread) == count(thread / group * group)) continue;
    fault(
        fmt::format("is the last of its block to exit, and not all four warps of warpgroup {} "
                    "have run each wgmma",
                    thread / group));
  }
}

void thread_body() {
  cluster.kernel();
  self->warp->live &= ~self->bit();
  self->warp->ready &= ~self->bit();
  --cluster.live;
  if (--self->block->live == 0) {
    check_block_exit(*self->block);
    check_wgmma_counts(*self->block);
  }
  close_full_meetings(*self->warp);
  open_gates_after_exit();
}

void set_up_cluster(const Grid& grid, void (*kernel)(), int first_block) {
  const int warps = ceil_div(grid.threads, warp_size);
  cluster = {};
  cluster.kernel = kernel;
  cluster.live = grid.cluster * grid.threads;
  cluster.blocks.resize(grid.cluster);
  cluster.warps.resize(grid.cluster * warps);
  cluster.threads.resize(cluster.live);
  for (int rank = 0; rank < grid.cluster; ++rank) {
    Block& block = cluster.blocks[rank];
    block.index = first_block + rank;
    block.rank = rank;
    block.live = grid.threads;
    block.threads = std::span(cluster.threads).subspan(rank * grid.threads, grid.threads);
    block.shared = poisoned_shared_memory(rank, grid.shared_bytes);
    for (int index = 0; index < grid.threads; ++index) {
      Thread& thread = block.threads[index];
      thread.block = &block;
      thread.warp = &cluster.warps[rank * warps + index / warp_size];
      thread.index = index;
      thread.stack = stack_of(rank * grid.threads + index);
      thread.fiber.prepare(thread.stack, thread_body);
      thread.warp->lanes = &thread - thread.lane();
      thread.warp->ready = thread.warp->live |= thread.bit();
    }
  }
}

void resume(Thread& thread) {
  self = &thread;
  threadIdx.x = thread.index;
  blockIdx.x = thread.block->index;
  thread.fiber.resume();
  self = nullptr;
}

/// One of the items that pass the test, or null.
template <typename T, typename Test>
T* draw(std::vector<T>& items, const Test& test) {
  if (items.empty()) return nullptr;
  const auto start = items.begin() + dice() % items.size();
  if (const auto later = std::find_if(start, items.end(), test); later != items.end())
    return &*later;
  const auto earlier = std::find_if(items.begin(), start, test);
  return earlier != start ? &*earlier : nullptr;
}

bool run_a_warp() {
  Warp* warp = draw(cluster.warps, [](const Warp& one) { return one.ready != 0; });
  if (warp == nullptr) return false;
  for (warp_yielded = false; warp->ready != 0 && !warp_yielded;) {
    const int start = static_cast<int>(dice() % warp_size);
    resume(warp->lanes[(start + std::countr_zero(std::rotr(warp->ready, start))) % warp_size]);
    if (!cluster.complaints.empty()) throw Fault(report());
  }
  return true;
}

bool land_an_operation() {
  InFlight* awaited =
      draw(cluster.in_flight, [](const InFlight& one) { return !one.barrier->waiting.empty(); });
  if (awaited == nullptr) return false;
  std::swap(*awaited, cluster.in_flight.back());
  cluster.in_flight.back().land();
  cluster.in_flight.pop_back();
  return true;
}

void run_cluster() {
  while (run_a_warp() || land_an_operation()) {
  }
  if (cluster.live == 0) return;
  cluster.deadlocked = true;  // Each thread now wakes only to say what it waits for.
  for (Thread& thread : cluster.threads) {
    if ((thread.warp->live & thread.bit()) != 0) resume(thread);
  }
  throw Fault(report());
}

}  // namespace

void suspend() {
  self->warp->ready &= ~self->bit();
  step_aside();
}

void wake_all(std::vector<Thread*>& threads) {
  for (const Thread* thread : threads) wake(*thread);
  threads.clear();
}

void yield() {
  warp_yielded = true;
  step_aside();
}

void seed(std::uint64_t value) { dice.seed(value); }

void allow_seconds(double seconds) { allowed_seconds = seconds; }

void run(const Grid& grid, void (*kernel)()) {
  launch_time = std::clock();
  gridDim = grid.blocks;
  blockDim = grid.threads;
  std::vector<int> order(grid.blocks / grid.cluster);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, dice);
  for (const int index : order) {
    set_up_cluster(grid, kernel, index * grid.cluster);
    run_cluster();
  }
}

}  // namespace ladder::emulator
