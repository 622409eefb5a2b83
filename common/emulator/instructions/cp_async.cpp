/// @file
/// `cp.async`. A copy may land at any time from its start to the wait that demands it. So its
/// target is poison from the start, and it lands at the wait: both ends of that span are tested.

#include "common/emulator/checks/races.hpp"
#include "common/emulator/counters/traffic.hpp"
#include "common/emulator/instructions/mbarrier.hpp"
#include "common/emulator/machine/report.hpp"

namespace ladder::emulator {
namespace {

/// A fourth operand says how many of the bytes to read, or, as a predicate, to read none. The rest
/// of the target is filled with zeros.
Action copy_async(Decoder& d) {
  const bool bypasses_l1 = d.has("cg");
  d.ignore_cache_hints();
  const Address target = d.address(0, d.space());
  const Address source = d.address(1, d.space());
  const auto bytes = static_cast<u32>(d.immediate(2));
  require(bytes == 4 || bytes == 8 || bytes == 16);
  const Operand& last = d.operand(d.operand_count() - 1);
  const bool skips =
      last.kind == Operand::Kind::reg && d.routine.body.register_bits[last.index] == 1;
  const Predicate skipped = skips ? d.predicate(last) : Predicate{always, all_lanes};
  const Slot size = skips ? d.constant(bytes) : d.steering(last);

  return [=](Warp& warp, Mask lanes) {
    const Places to = locate(warp, lanes, target, {bytes, true, "cp.async"});
    PerLane<u32> valid = warp[size].low;
    for (const int lane : each(warp.test(skipped))) valid[lane] = 0;
    const Mask whole = lanes & lanes_where([&](int lane) { return valid[lane] == bytes; });
    const Mask reading = lanes & lanes_where([&](int lane) { return valid[lane] != 0; });
    Places from{};
    if (whole != 0) from = locate(warp, whole, source, {bytes, false, "cp.async"});
    note_reads(warp, whole, from, bytes, 0);
    for (const int lane : each(reading & ~whole)) {
      if (valid[lane] > bytes) {
        fault(warp, lane,
              fmt::format("tells a cp.async of {} bytes to read {}", bytes,
                          static_cast<s32>(valid[lane])));
      }
      from[lane] =
          locate(warp, lane, source.of(warp, lane), {valid[lane], false, "cp.async", bytes});
      note_read(warp, stamp_of(warp, bit(lane)), from[lane], valid[lane]);
    }
    bypasses_l1 ? count_bypassing_copy(warp, reading, from, to)
                : count_request(warp, reading, from, bytes, false);
    for (const int lane : each(lanes)) {
      note_write(warp, stamp_of(warp, bit(lane), Stamp::in_flight), to[lane], bytes);
      poison(to[lane].data(), bytes);
    }
    warp.copies.start(lanes, [=, &warp, id = warp.here.instruction->id](Mask due) {
      for (const int lane : each(due)) {
        std::memset(to[lane].data(), 0, bytes);
        if (valid[lane] != 0) std::memcpy(to[lane].data(), from[lane].data(), valid[lane]);
        Stamp stamp = stamp_of(warp, bit(lane), Stamp::copied);
        stamp.instruction = id;
        land_write(stamp, to[lane], bytes);
      }
    });
  };
}

/// The mbarrier gets an arrival when this thread's copies so far have landed. Without `.noinc`,
/// that is an extra one, which the phase then waits for too.
Action arrive_after_copies(Decoder& d) {
  require(d.has("arrive"));
  d.type();
  return [extra = !d.has("noinc"), address = d.address(0, d.space())](Warp& warp, Mask lanes) {
    for (const int lane : each(lanes)) {
      Mbarrier& barrier = mbarrier_at(warp, lane, address.of(warp, lane));
      if (extra) ++barrier.missing_arrivals;
      warp.cluster().in_flight.push_back({"a cp.async", warp.block, &barrier,
                                          [&warp, &barrier, lane, count = warp.copies.started()] {
                                            warp.copies.finish_first(bit(lane), count);
                                            arrive(warp, lane, barrier, 1);
                                          }});
    }
  };
}

}  // namespace

Action decode_cp_async(Decoder& d) {
  if (d.opcode != "cp" || !d.has("async")) return {};
  if (d.has("mbarrier")) return arrive_after_copies(d);
  if (d.has("commit_group")) return [](Warp& warp, Mask lanes) { warp.copies.commit(lanes); };
  if (d.has("wait_group")) {
    return [pending = d.immediate(0)](Warp& warp, Mask lanes) { warp.copies.wait(lanes, pending); };
  }
  if (!d.has("wait_all")) return copy_async(d);
  return [](Warp& warp, Mask lanes) {
    warp.copies.commit(lanes);
    warp.copies.wait(lanes, 0);
  };
}

}  // namespace ladder::emulator
