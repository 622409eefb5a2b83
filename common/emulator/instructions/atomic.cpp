/// @file
/// `atom`, and `red`, which returns nothing. A warp's lanes take their turns from the lowest.

#include "common/emulator/checks/races.hpp"
#include "common/emulator/checks/unwritten.hpp"
#include "common/emulator/instructions/load_store.hpp"
#include "common/emulator/instructions/numbers.hpp"

namespace ladder::emulator {
namespace {

/// Returns the new value in memory, from the old one and the instruction's operands.
using Update = u64 (*)(const Type& type, u64 old, u64 b, u64 c);

u64 atomic_sum(const Type& type, u64 old, u64 b, u64 /*c*/) {
  if (!type.is_float()) return old + b;
  const auto sum = [&](int shift) {
    return code_of(type.format,
                   value_of(type.format, old >> shift) + value_of(type.format, b >> shift))
           << shift;
  };
  return type.packed == 2 ? sum(0) | sum(16) : sum(0);
}

bool is_below(const Type& type, u64 a, u64 b) {
  return (a ^ Widen(type).sign) < (b ^ Widen(type).sign);
}

Update update_named(std::string_view name) {
  using T = const Type&;
  if (name == "add") return atomic_sum;
  if (name == "min")
    return [](T type, u64 old, u64 b, u64) { return is_below(type, b, old) ? b : old; };
  if (name == "max")
    return [](T type, u64 old, u64 b, u64) { return is_below(type, old, b) ? b : old; };
  if (name == "and") return [](T, u64 old, u64 b, u64) { return old & b; };
  if (name == "or") return [](T, u64 old, u64 b, u64) { return old | b; };
  if (name == "xor") return [](T, u64 old, u64 b, u64) { return old ^ b; };
  if (name == "inc") return [](T, u64 old, u64 b, u64) { return old >= b ? 0 : old + 1; };
  if (name == "dec")
    return [](T, u64 old, u64 b, u64) { return old == 0 || old > b ? b : old - 1; };
  if (name == "exch") return [](T, u64, u64 b, u64) { return b; };
  require(name == "cas");
  return [](T, u64 old, u64 b, u64 c) { return old == b ? c : old; };
}

}  // namespace

Action decode_atomic(Decoder& d) {
  if (!d.is({"atom", "red"})) return {};
  const Semantics semantics(d);
  const Space space = d.space();
  d.ignore_cache_hints();
  d.has("noftz");
  const std::string_view name =
      d.choose({"add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas"});
  const Update update = update_named(name);
  const Type& type = d.type();
  require(!type.is_float() || name == "add");
  const int first = d.opcode == "atom" ? 1 : 0;
  const Address address = d.address(first, space);
  const std::vector<Slot> b = d.sources(first + 1, type);
  const Slot c = name == "cas" ? d.source(first + 2, type) : always;
  const std::vector<Slot> to = first == 1 ? d.targets(0) : std::vector<Slot>(b.size(), discarded);
  require(to.size() == b.size() && std::cmp_equal(b.size(), d.vector_size()));
  const u32 bytes = type.bytes();
  // Programs look at a value with a plain load before they try to improve on it or swap it. A count
  // that is read so is a bug, and so is a maximum in shared memory, where a barrier was forgotten.
  const bool counts_up = name == "add" || name == "inc" || name == "dec" || name == "xor";
  const bool swaps = name == "cas";
  const bool replaces = name == "exch";

  return [=](Warp& warp, Mask lanes) {
    const Places places = locate(warp, lanes, address, {u32(bytes * b.size()), true, "an atomic"});
    const Region& region = *places[first_lane(lanes)].region;
    if (Counts* counts = warp.counts())
      ++(region.is_shared() ? counts->shared_atomics : counts->global_atomics);
    if (semantics.releases) release_by_fence(warp);
    acquire_by_strong_read(warp, places[first_lane(lanes)]);
    const bool tolerant = swaps || (!counts_up && region.is_global());
    Frame& frame = *warp.here.frame;
    for (const int lane : each(lanes)) {
      for (std::size_t i = 0; i < b.size(); ++i) {
        const Place place{places[lane].region, places[lane].offset + i * bytes};
        const bool doubtful =
            note_read(warp, stamp_of(warp, bit(lane), Stamp::strong), place, bytes);
        const u32 origin = doubtful ? origin_at(warp, lane, place, bytes) : 0;
        u64 old = 0;
        std::memcpy(&old, place.data(lane), bytes);
        const u64 value = update(type, old, warp[b[i]].get<u64>(lane) & low_bits(type.bits),
                                 warp[c].get<u64>(lane));
        store_bytes(warp, lane, place, &value, bytes,
                    Stamp::strong | (tolerant ? Stamp::tolerant : 0));
        store_taint(warp, place, bytes,
                    std::max(replaces ? 0 : origin, origin_of(frame, b[i], lane)));
        warp[to[i]].set(lane, old);
        set_origin(frame, to[i], lane, origin);
      }
    }
  };
}

}  // namespace ladder::emulator
