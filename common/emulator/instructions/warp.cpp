/// @file
/// The instructions by which a warp's lanes exchange values: `shfl`, `vote`, `match`, `redux`,
/// `elect`, and `bar.warp.sync`, which is `__syncwarp`. Each names a mask of lanes, and waits until
/// all of them that have not exited run the same kind of instruction with the same mask.

#include "common/emulator/checks/races.hpp"
#include "common/emulator/checks/unwritten.hpp"
#include "common/emulator/instructions/lanewise.hpp"
#include "common/emulator/machine/report.hpp"

namespace ladder::emulator {

/// What one lane gets: a value, a predicate, and the lanes whose values went into them.
struct Share {
  u32 value = 0;
  bool flag = false;
  Mask sources = 0;
};

struct Meeting {
  std::string kind;
  std::function<Share(const Exchange& exchange, Mask present, int lane)> share;
  std::vector<Slot> inputs = {};
  std::optional<Predicate> vote = {};  ///< It becomes input 0, as 0 or 1.
  Slot value = discarded;
  Slot flag = discarded;
};

struct Exchange::Party {
  Mask lanes;
  const Meeting* meeting;
  Site site;
};

namespace {

void hand_out(Warp& warp, const Exchange::Party& party, Mask present) {
  const Exchange& exchange = warp.exchange;
  const Meeting& meeting = *party.meeting;
  Frame& frame = *party.site.frame;
  const Mask tainted = lanes_where([&](int lane) { return exchange.origin[lane] != 0; }) & present;
  for (const int lane : each(party.lanes & present)) {
    const auto [value, flag, sources] = meeting.share(exchange, present, lane);
    frame.registers[meeting.value].set(lane, value);
    frame.registers[meeting.flag].set_predicate(bit(lane), flag ? all_lanes : 0);
    u32 origin = (sources & tainted) == 0 ? 0 : exchange.origin[first_lane(sources & tainted)];
    if (const Mask absent = sources & ~present; absent != 0) {
      origin = add_origin(warp.cluster(), {&warp,
                                           lane,
                                           party.site.instruction,
                                           nullptr,
                                           static_cast<u64>(first_lane(absent)),
                                           {},
                                           false});
    }
    set_origin(frame, meeting.value, lane, origin);
    set_origin(frame, meeting.flag, lane, meeting.value == discarded ? origin : 0);
  }
}

Action meet(Decoder& d, Meeting meeting) {
  d.instruction.own_taints = true;
  const Slot members = d.steering(d.operand(d.operand_count() - 1));
  return [members, meeting = std::move(meeting)](Warp& warp, Mask lanes) {
    Exchange& exchange = warp.exchange;
    const Slot given = meeting.vote             ? meeting.vote->slot
                       : meeting.inputs.empty() ? always
                                                : meeting.inputs[0];
    for (const int lane : each(lanes)) {
      const Mask mask = exchange.members[lane] = warp[members].get(lane);
      if (!has_lane(mask, lane)) {
        fault(warp, lane,
              fmt::format("is not in the mask {:#010x} of its own {}", mask, meeting.kind));
      }
      exchange.origin[lane] = origin_of(*warp.here.frame, given, lane);
      if (meeting.vote) exchange.in[0].set(lane, u32{has_lane(warp.test(*meeting.vote), lane)});
    }
    for (std::size_t i = 0; i < meeting.inputs.size(); ++i)
      exchange.in[i].copy(lanes, warp[meeting.inputs[i]], true);
    const auto party =
        std::make_shared<Exchange::Party>(Exchange::Party{lanes, &meeting, warp.here});
    exchange.parties.push_back(party);
    finish_exchanges(warp);
    if (party->lanes == 0) return;
    warp.sleep(party->lanes, [&warp, party] {
      Mask missing = warp.exchange.members[first_lane(party->lanes)] & warp.live & ~party->lanes;
      return fmt::format("at {} for the lanes {:#010x} of its warp", party->meeting->kind, missing);
    });
  };
}

/// Operand `b` names a lane or a distance. Operand `c` has the mask of a segment's bits in bits 8
/// to 12, and the limit within a segment in bits 0 to 4. A lane whose source is past it keeps its
/// value.
Meeting shuffle(Decoder& d) {
  const std::string_view mode = d.choose({"up", "down", "bfly", "idx"});
  require(!mode.empty());
  d.type();
  const auto share = [mode = mode[0]](const Exchange& exchange, Mask present, int lane) {
    const int b = exchange.in[1].get(lane) % warp_size;
    const int segment = exchange.in[2].get(lane) >> 8 & 31;
    const int limit = (lane & segment) | (exchange.in[2].get(lane) & 31 & ~segment);
    int source = mode == 'u'   ? lane - b
                 : mode == 'd' ? lane + b
                 : mode == 'b' ? lane ^ b
                               : (lane & segment) | (b & ~segment);
    const bool within = mode == 'u' ? source >= limit : source <= limit;
    if (!within) source = lane;
    // What a lane that takes no part gives is undefined.
    return Share{has_lane(present, source) ? exchange.in[0].get(source) : u32(poison_bits), within,
                 bit(source)};
  };
  const std::vector<Slot> to = d.targets(0);
  return {fmt::format("shfl.{}", mode),
          share,
          {d.source(1, b32), d.source(2), d.source(3)},
          {},
          to[0],
          to.size() > 1 ? to[1] : discarded};
}

Meeting vote(Decoder& d) {
  const std::string_view mode = d.choose({"all", "any", "uni", "ballot"});
  const bool as_flag = d.type().is_predicate();
  const auto share = [mode](const Exchange& exchange, Mask present, int) {
    const Mask ayes =
        present & lanes_where([&](int lane) { return exchange.in[0].get(lane) != 0; });
    return Share{ayes, mode == "any" ? ayes != 0 : ayes == present || (mode == "uni" && ayes == 0),
                 present};
  };
  const Slot to = d.target(0);
  return {fmt::format("vote.{}", mode), share, {}, d.predicate(1), as_flag ? discarded : to,
          as_flag ? to : discarded};
}

Meeting match(Decoder& d) {
  const bool needs_all = d.choose({"any", "all"}) == "all";
  const auto share = [needs_all, bits = low_bits(d.type().bits)](const Exchange& exchange,
                                                                 Mask present, int lane) {
    const auto value = [&](int i) { return exchange.in[0].get<u64>(i) & bits; };
    const Mask same = present & lanes_where([&](int other) { return value(other) == value(lane); });
    return Share{needs_all && same != present ? 0 : same, same == present, present};
  };
  const std::vector<Slot> to = d.targets(0);
  return {needs_all ? "match.all" : "match.any", share, {d.source(1)}, {}, to[0],
          to.size() > 1 ? to[1] : discarded};
}

Meeting reduce(Decoder& d) {
  const std::string_view name = d.choose({"add", "min", "max", "and", "or", "xor"});
  require(!d.is_float());
  const auto share = [name, sign = u32(Widen(d.type()).sign)](const Exchange& exchange,
                                                              Mask present, int) {
    u32 a = exchange.in[0].get(first_lane(present));
    for (const int lane : each(present & (present - 1))) {
      const u32 b = exchange.in[0].get(lane);
      const bool keeps = ((a ^ sign) < (b ^ sign)) == (name == "min");
      a = name == "add"   ? a + b
          : name == "and" ? a & b
          : name == "or"  ? a | b
          : name == "xor" ? a ^ b
          : keeps         ? a
                          : b;
    }
    return Share{a, false, present};
  };
  return {fmt::format("redux.{}", name), share, {d.source(1)}, {}, d.target(0)};
}

Meeting elect(Decoder& d) {
  const std::vector<Slot> to = d.targets(0);
  require(to.size() == 2);
  const auto share = [](const Exchange&, Mask present, int lane) {
    return Share{u32(first_lane(present)), lane == first_lane(present)};
  };
  return {"elect.sync", share, {}, {}, to[0], to[1]};
}

}  // namespace

void finish_exchanges(Warp& warp) {
  Exchange& exchange = warp.exchange;
  for (const auto& party : exchange.parties) {
    Mask arrived = 0;
    for (const auto& other : exchange.parties)
      arrived |= other->meeting->kind == party->meeting->kind ? other->lanes : 0;
    for (Mask rest = party->lanes; rest != 0;) {
      const Mask members = exchange.members[first_lane(rest)];
      const Mask present =
          arrived & lanes_where([&](int lane) { return exchange.members[lane] == members; });
      rest &= ~present;
      if ((members & warp.live & ~present) != 0) continue;
      for (const auto& other : exchange.parties) {
        hand_out(warp, *other, present);
        other->lanes &= ~present;
      }
      synchronise_lanes(warp, present);
      if ((warp.sleeping & present) != 0) warp.wake(present);
    }
  }
  std::erase_if(exchange.parties, [](const auto& party) { return party->lanes == 0; });
}

Action decode_warp(Decoder& d) {
  if (d.opcode == "activemask") {
    d.type();
    return [to = d.target(0)](Warp& warp, Mask lanes) {
      for (const int lane : each(lanes)) warp[to].set(lane, lanes);
    };
  }
  const bool only_waits = d.opcode == "bar" && d.has("warp");
  if (!only_waits && !d.is({"shfl", "vote", "match", "redux", "elect"})) return {};
  require(d.has("sync"));
  if (only_waits)
    return meet(d, {"__syncwarp", [](const Exchange&, Mask, int) { return Share{}; }});
  if (d.opcode == "shfl") return meet(d, shuffle(d));
  if (d.opcode == "vote") return meet(d, vote(d));
  if (d.opcode == "match") return meet(d, match(d));
  return meet(d, d.opcode == "redux" ? reduce(d) : elect(d));
}

}  // namespace ladder::emulator
