/// @file
/// `mov`, and the instructions that convert addresses: `cvta`, `mapa`, `getctarank` and `isspacep`.

#include "common/emulator/instructions/lanewise.hpp"
#include "common/emulator/machine/source_lines.hpp"

namespace ladder::emulator {
namespace {

/// `mov.b64 d, {a, b}` packs `a` into the low half, and `mov.b64 {a, b}, d` unpacks it.
Action pack_or_unpack(Decoder& d, const Type& type) {
  const std::vector<Slot> to = d.targets(0);
  const std::vector<Slot> from = d.sources(1);
  require(!from.empty() && (to.size() == 1 || from.size() == 1));
  return [=, in_bits = type.bits / from.size(), out_bits = type.bits / to.size()](Warp& warp,
                                                                                  Mask lanes) {
    PerLane<u64> whole{};
    for (std::size_t i = 0; i < from.size(); ++i) {
      const Register& part = warp[from[i]];
      for (int lane = 0; lane < warp_size; ++lane)
        whole[lane] |= (part.get<u64>(lane) & low_bits(in_bits)) << i * in_bits;
    }
    for (std::size_t i = 0; i < to.size(); ++i) {
      warp[to[i]].assign(lanes, [&](int lane) { return whole[lane] >> i * out_bits; });
    }
  };
}

/// Says whether any other operand in a body is the same register as this one.
bool is_used(const Body& body, const Operand& target) {
  const std::function<bool(const Operand&)> mentions = [&](const Operand& other) {
    const bool same = other.kind == Operand::Kind::reg && other.index == target.index;
    return (same && &other != &target) || std::ranges::any_of(other.items, mentions);
  };
  return std::ranges::any_of(body.statements, [&](const Statement& statement) {
    return std::ranges::any_of(statement.operands, mentions);
  });
}

Action move_value(Decoder& d) {
  const Type& type = d.type();
  if (type.is_predicate()) {
    return [from = d.predicate(1), to = d.target(0)](Warp& warp, Mask lanes) {
      warp[to].set_predicate(lanes, warp.test(from));
    };
  }
  Operand source = d.operand(1);
  if (source.kind == Operand::Kind::vector || d.operand(0).kind == Operand::Kind::vector) {
    return pack_or_unpack(d, type);
  }
  // The emulator has no clock. `cuda::barrier` reads one only to choose how long to sleep between
  // two looks at the barrier, so the toolkit's own code gets one that stands still. So does a
  // reading that nothing uses.
  const bool unused_clock =
      source.name.starts_with("%clock") && !is_used(d.routine.body, d.operand(0));
  if (unused_clock || (source.name == "%globaltimer" && is_from_library(d.instruction)))
    source = {.kind = Operand::Kind::integer};
  const bool named = source.kind == Operand::Kind::name || source.kind == Operand::Kind::variable;
  if (const u64 offset = named ? std::exchange(source.value, 0) : 0; offset != 0) {
    return [offset, from = d.source(source), to = d.target(0)](Warp& warp, Mask lanes) {
      for (const int lane : each(lanes)) warp[to].set(lane, warp[from].get<u64>(lane) + offset);
    };
  }
  return [wide = type.bits == 64, from = d.source(source, type), to = d.target(0)](
             Warp& warp, Mask lanes) { warp[to].copy(lanes, warp[from], wide); };
}

/// nvcc may copy an accumulator while a wgmma is still at work on it, and leaves it to ptxas to
/// make the two registers one. Here such a copy waits for the wgmma, and then runs again.
Action after_wgmmas(Action copy) {
  return [copy = std::move(copy)](Warp& warp, Mask lanes) {
    if (warp.wgmmas.busy() == 0 || lanes != all_lanes) return copy(warp, lanes);
    --warp.path.next;
    wait_for_wgmmas(warp, warp.wgmmas.started());
  };
}

/// Only shared memory has addresses of its own. In the other spaces, they are generic already.
Action convert_address(Decoder& d) {
  const bool from_generic = d.has("to");
  const Space space = d.space();
  const Type& type = d.type();
  if (space != Space::shared && space != Space::cluster)
    return lanewise<u64>(d, type, [](u64 a) { return a; });
  if (from_generic) {
    return lanewise<u64>(d, type, [](u64 a) {
      return in_window(shared_window, a) ? a - shared_window : not_shared;
    });
  }
  return [address = Address{space, d.source(1), 0}, to = d.target(0)](Warp& warp, Mask lanes) {
    const PerLane<u64> generic = address.of(warp);
    warp[to].assign(lanes, [&](int lane) { return generic[lane]; });
  };
}

Action test_space(Decoder& d) {
  return [space = d.space(), from = d.source(1), to = d.target(0)](Warp& warp, Mask lanes) {
    Mask result = 0;
    for (const int lane : each(lanes)) {
      const u64 address = warp[from].get<u64>(lane);
      const Region* region = find_global(address, 1);
      Space actual = region != nullptr && !region->is_global() ? Space::constant : Space::global;
      if (in_window(local_window, address)) actual = Space::local;
      if (in_window(parameter_window, address)) actual = Space::param;
      if (in_window(shared_window, address)) {
        const bool own = address == in_block(warp.block->rank, address);
        actual = own && space == Space::shared ? Space::shared : Space::cluster;
      }
      result |= actual == space ? bit(lane) : 0;
    }
    warp[to].set_predicate(lanes, result);
  };
}

}  // namespace

Action decode_move(Decoder& d) {
  if (d.opcode == "mov")
    return d.is_accumulator(d.operand(1)) ? after_wgmmas(move_value(d)) : move_value(d);
  if (d.opcode == "cvta") return convert_address(d);
  if (d.opcode == "isspacep") return test_space(d);
  if (!d.is({"mapa", "getctarank"})) return {};
  const u64 window = d.space() == Space::generic ? shared_window : 0;
  if (d.opcode == "getctarank") {
    return each_lane(d, d.type(), 1, [](Values v) { return static_cast<u32>(v.a) >> rank_shift; });
  }
  return each_lane(d, d.type(), 2, [=](Values v) {
    return window + (u64{static_cast<u32>(v.b)} << rank_shift) + offset_of(v.a);
  });
}

}  // namespace ladder::emulator
