#include "common/emulator/checks/unwritten.hpp"

#include "common/emulator/checks/races.hpp"
#include "common/emulator/machine/report.hpp"
#include "common/emulator/machine/source_lines.hpp"

namespace ladder::emulator {
namespace {

std::uint32_t* taints_at(const Place& place) {
  Block& block = *place.region->block;
  block.shared_taints.resize(block.shared_memory.size());
  return &block.shared_taints[offset_of(place.region->address) + place.offset];
}

std::string report_read(const Origin& read) {
  if (read.write.time != 0) return early_read_report(read);
  const auto at_read = [&](const std::string& text) {
    return report(*read.warp, read.lane, {read.instruction}, text);
  };
  if (read.region == nullptr) {
    return at_read(
        fmt::format("undefined: a shuffle reads lane {}, which has exited, does not exist or is "
                    "not in the mask",
                    read.offset));
  }
  return at_read(fmt::format("uninitialised: reads {}, which nobody has written",
                             name_place(*read.region, read.offset))) +
         barrier_notes(*read.warp->block);
}

}  // namespace

std::uint32_t add_origin(Cluster& cluster, const Origin& origin) {
  constexpr std::size_t most = 1 << 20;  // A loop that makes more names the last of these.
  if (cluster.origins.size() < most) cluster.origins.push_back(origin);
  return cluster.origins.size();
}

/// A value that is written in part is let through, because a struct may have padding.
std::uint32_t origin_at(Warp& warp, int lane, const Place& place, std::uint32_t bytes) {
  bool written = false;
  std::uint32_t origin = 0;
  place.region->shadow.for_each(place.offset, bytes, [&](const Cell& cell, auto offset, auto) {
    written = written || cell.write.time != 0;
    if (cell.write.is(Stamp::tainted)) origin = *taints_at({place.region, offset});
  });
  if (written) return origin;
  return add_origin(warp.cluster(),
                    {&warp, lane, warp.here.instruction, place.region, place.offset, {}, false});
}

void taint_shared(const Place& place, std::uint32_t bytes, std::uint32_t origin) {
  if (place.region->kind != Region::Kind::shared) return;
  std::fill_n(taints_at(place), bytes, origin);
  place.region->shadow.for_each(place.offset, bytes,
                                [](Cell& cell, auto, auto) { cell.write.flags |= Stamp::tainted; });
}

std::uint32_t any_origin(const Frame& frame, std::span<const Slot> slots) {
  if (frame.taints.empty()) return 0;
  for (const Slot slot : slots) {
    const Taint& taint = frame.taints[slot];
    if (taint.lanes != 0) return taint.origin[first_lane(taint.lanes)];
  }
  return 0;
}

void set_origin(Frame& frame, Slot slot, int lane, std::uint32_t origin) {
  if (origin == 0 && frame.taints.empty()) return;
  frame.taints.resize(frame.registers.size());
  Taint& taint = frame.taints[slot];
  taint.lanes = origin == 0 ? taint.lanes & ~bit(lane) : taint.lanes | bit(lane);
  taint.origin[lane] = origin;
}

bool follow_taints(Warp& warp, Mask lanes) {
  const Instruction& instruction = *warp.here.instruction;
  std::vector<Taint>& taints = warp.here.frame->taints;
  for (const Slot slot : instruction.steers) {
    const Mask steered =
        taints[slot].lanes & (slot == instruction.guard.slot ? warp.path.lanes : lanes);
    if (steered == 0) continue;
    report_use(warp, taints[slot].origin[first_lane(steered)]);
    return false;
  }
  if (instruction.own_taints) return true;
  Mask tainted = 0;
  PerLane<std::uint32_t> origins;
  for (const Slot slot : instruction.reads) {
    for (const int lane : each(taints[slot].lanes & lanes & ~tainted)) {
      origins[lane] = taints[slot].origin[lane];
    }
    tainted |= taints[slot].lanes & lanes;
  }
  for (const Slot slot : instruction.writes) {
    taints[slot].lanes = (taints[slot].lanes & ~lanes) | tainted;
    for (const int lane : each(tainted)) taints[slot].origin[lane] = origins[lane];
  }
  return true;
}

void report_use(Warp& warp, std::uint32_t origin) {
  Cluster& cluster = warp.cluster();
  warp.sleep(warp.live, [] { return ""; });
  warp.gathered = 0;
  if (cluster.held_report) return;
  const std::string cause = report_read(cluster.origins[origin - 1]);
  const std::string use = trace(lines_of(*warp.here.instruction));
  cluster.held_report = use.empty() ? cause : fmt::format("{}\n  the value is used{}", cause, use);
}

}  // namespace ladder::emulator
