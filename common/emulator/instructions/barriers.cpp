/// @file
/// The barriers that count threads: `bar.sync`, of which number 0 is `__syncthreads`, and
/// `barrier.cluster`. Then the fences, and `griddepcontrol`.

#include "common/emulator/checks/races.hpp"
#include "common/emulator/instructions/lanewise.hpp"
#include "common/emulator/instructions/mbarrier.hpp"
#include "common/emulator/machine/report.hpp"

namespace ladder::emulator {
namespace {

int threads_expected(const Block& block, const Gate& gate) {
  return gate.expected == 0 ? block.live : gate.expected;
}

void open_if_full(Block& block, Gate& gate) {
  if (gate.arrivals.empty() || gate.arrived < threads_expected(block, gate)) return;
  if (&gate == block.gates.data() && gate.expected == 0) {
    block.absent_from_barrier = block.cluster->launch->block.count() - block.live;
    block.last_barrier.fill(gate.arrivals.front().instruction);
    for (const Gate::Arrival& arrival : gate.arrivals) {
      if (arrival.instruction != block.last_barrier[0]) block.last_barrier[1] = arrival.instruction;
    }
  }
  int voters = 0;
  for (const Gate::Arrival& arrival : gate.arrivals) voters += std::popcount(arrival.lanes);
  for (const auto& [warp, lanes, waits, instruction, tell] : gate.arrivals) {
    if (!waits) continue;
    acquire(*warp, gate.clock);
    warp->wake(lanes);
    if (tell) tell(gate.votes, voters);
  }
  gate.arrivals.clear();
  gate.arrived = gate.votes = 0;
}

/// `bar.arrive` does not wait. `bar.red` also counts the threads whose predicate is true.
Action block_barrier(Decoder& d) {
  const std::string_view mode = d.choose({"sync", "arrive", "red"});
  require(!mode.empty());
  d.ignore({"cta", "aligned"});
  const bool reduces = mode == "red";
  const std::string_view reduction = reduces ? d.choose({"popc", "and", "or"}) : "";
  if (reduces) d.type();
  const Slot result = reduces ? d.target(0) : discarded;
  const Predicate vote = reduces ? d.predicate(d.operand_count() - 1) : Predicate{};
  if (reduces) d.instruction.steers.push_back(vote.slot);
  const int first = reduces ? 1 : 0;
  const Slot name = d.steering(d.operand(first));
  const Slot count =
      d.operand_count() > 1 + 2 * first ? d.steering(d.operand(first + 1)) : d.constant(0);

  return [=, waits = mode != "arrive"](Warp& warp, Mask lanes) {
    const int lane = first_lane(lanes);
    const u32 number = warp[name].get(lane);
    Block& block = *warp.block;
    if (number >= block.gates.size())
      fault(warp, lane, "names a barrier past the 16 that a block has");
    Gate& gate = block.gates[number];
    gate.expected = warp[count].get<s32>(lane);
    if (gate.expected % warp_size != 0)
      fault(warp, lane, "gives a barrier a count that is no multiple of 32");
    // A barrier with a count takes a warp for 32 threads, even if some have exited.
    gate.arrived += gate.expected != 0 && lanes == warp.live ? warp_size : std::popcount(lanes);
    gate.votes += std::popcount(lanes & warp.test(vote));
    gate.arrivals.push_back({&warp, lanes, waits, warp.here.instruction, {}});
    if (reduces) {
      gate.arrivals.back().tell = [&to = warp[result], lanes, reduction](int votes, int voters) {
        if (reduction == "popc") return to.assign(lanes, [=](int) { return votes; });
        to.set_predicate(lanes,
                         (reduction == "and" ? votes == voters : votes != 0) ? all_lanes : 0);
      };
    }
    release(warp, gate.clock);
    if (waits) {
      warp.sleep(lanes, [&block, number] {
        const Gate& closed = block.gates[number];
        return fmt::format("at {}, where {} of {} have arrived",
                           number == 0 ? "__syncthreads" : fmt::format("bar.sync {}", number),
                           closed.arrived, threads_expected(block, closed));
      });
    }
    open_if_full(block, gate);
    if (gate.arrivals.empty()) warp.yield();  // The last to come need not be the first to go.
  };
}

int threads_at_barrier(const Cluster& cluster) {
  int threads = 0;
  for (const Warp& warp : cluster.warps)
    threads += std::popcount(warp.at_cluster_barrier & warp.live);
  return threads;
}

void open_if_full(Cluster& cluster) {
  if (threads_at_barrier(cluster) < cluster.live) return;
  cluster.past_barrier = cluster.at_barrier;
  for (Warp& warp : cluster.warps) {
    warp.at_cluster_barrier = 0;
    if (warp.awaiting_cluster != 0) acquire(warp, cluster.past_barrier);
    warp.wake(std::exchange(warp.awaiting_cluster, 0));
  }
}

void arrive_at_cluster(Warp& warp, Mask lanes) {
  if (const Mask again = warp.at_cluster_barrier & lanes; again != 0) {
    fault(warp, first_lane(again), "arrives at barrier.cluster twice, with no wait in between");
  }
  warp.at_cluster_barrier |= lanes;
  release(warp, warp.cluster().at_barrier);
  open_if_full(warp.cluster());
  warp.yield();
}

void wait_for_cluster(Warp& warp, Mask lanes) {
  const Cluster& cluster = warp.cluster();
  if ((lanes & warp.at_cluster_barrier) == 0) return acquire(warp, cluster.past_barrier);
  warp.awaiting_cluster |= lanes;
  warp.sleep(lanes, [&cluster] {
    return fmt::format("at barrier.cluster, where {} of {} have arrived",
                       threads_at_barrier(cluster), cluster.live);
  });
}

/// TMA and wgmma reach shared memory by another way than loads and stores do, the *async proxy*.
/// `fence.proxy.async` lets them see every store that this thread can see.
Action fence(Decoder& d) {
  const bool only_acquires = d.has("acquire");
  d.ignore({"sc", "acq_rel", "release", "cta", "cluster", "gpu", "gl", "sys",
            "sync_restrict::shared::cta", "sync_restrict::shared::cluster"});
  // Every wait and every strong read acquires here, with or without a fence.
  if (d.has("mbarrier_init") || (only_acquires && !d.has("proxy"))) return do_nothing;
  if (!d.has("proxy")) return [](Warp& warp, Mask) { release_by_fence(warp); };
  require(d.has("async"));
  if (d.space() == Space::global) return do_nothing;
  return [](Warp& warp, Mask) { release(warp, warp.block->fenced); };
}

}  // namespace

/// A thread that exits counts as having arrived, with all that it wrote.
void open_barriers_after_exit(Warp& warp) {
  release(warp, warp.block->gates[0].clock);
  for (Gate& gate : warp.block->gates) open_if_full(*warp.block, gate);
  release(warp, warp.cluster().at_barrier);
  open_if_full(warp.cluster());
}

Action decode_barrier(Decoder& d) {
  if (d.is({"fence", "membar"})) return fence(d);
  if (d.opcode == "griddepcontrol") {
    if (d.has("launch_dependents")) return do_nothing;
    require(d.has("wait"));
    return [](Warp& warp, Mask) {
      if (warp.waited_for_grid_at == 0) warp.waited_for_grid_at = warp.now;
    };
  }
  if (!d.is({"bar", "barrier"})) return {};
  if (!d.has("cluster")) return block_barrier(d);
  d.ignore({"aligned", "release", "acquire"});
  if (d.choose({"arrive", "wait"}) != "arrive") return wait_for_cluster;
  return [relaxed = d.has("relaxed")](Warp& warp, Mask lanes) {
    if (!relaxed) land_remote_arrivals(warp.cluster());
    arrive_at_cluster(warp, lanes);
  };
}

}  // namespace ladder::emulator
