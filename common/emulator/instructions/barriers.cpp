/// @file
/// The barriers that count threads: `__syncthreads`, `bar.sync` and `barrier.cluster`.

#include "common/emulator/machine.hpp"
#include "common/emulator/ptx.hpp"

namespace ladder::emulator {
namespace {

bool open_if_full(Gate& gate, int threads) {
  if (gate.arrived < threads) return false;
  gate.arrived = 0;
  wake_all(gate.waiting);
  return true;
}

/// `threads` may shrink during the wait, as others exit.
void wait_at(Gate& gate, const int& threads, std::string_view name) {
  ++gate.arrived;
  if (open_if_full(gate, threads)) return yield();  // The last to come need not be the first to go.
  gate.waiting.push_back(self);
  sleep([&] {
    return fmt::format("at {}, where {} of {} have arrived", name, gate.arrived, threads);
  });
}

}  // namespace

void open_gates_after_exit() {
  open_if_full(self->block->gates[0], self->block->live);
  open_if_full(cluster.gate, cluster.live);
}

}  // namespace ladder::emulator

using namespace ladder::emulator;

// NOLINTNEXTLINE(bugprone-reserved-identifier)
void __syncthreads() { wait_at(self->block->gates[0], self->block->live, "__syncthreads"); }

void ladder::ptx::bar_sync_warpgroup(int warpgroup) {
  const std::size_t number = warpgroup + 1;
  if (number >= self->block->gates.size()) fault("names a barrier past the 16 that a block has");
  wait_at(self->block->gates[number], warpgroup_size, "bar_sync_warpgroup");
}

void ladder::ptx::barrier_cluster_relaxed() {
  wait_at(cluster.gate, cluster.live, "barrier_cluster_relaxed");
}
