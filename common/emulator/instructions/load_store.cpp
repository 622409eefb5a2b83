/// @file
/// `ld` and `st`, in every state space, and the prefetches.

#include "common/emulator/instructions/load_store.hpp"

#include "common/emulator/checks/races.hpp"
#include "common/emulator/checks/unwritten.hpp"
#include "common/emulator/counters/traffic.hpp"
#include "common/emulator/emulator.hpp"
#include "common/emulator/machine/report.hpp"

namespace ladder::emulator {
namespace {

constexpr int widest_access = 32;

/// Copies element `i` of each lane's vector into a register. A narrow one is extended to fill it.
template <typename Element>
void load_element(Register& to, Mask lanes, const Places& places, std::size_t i, Widen widen) {
  PerLane<Element> elements{};
  if (lanes == all_lanes && places.common != nullptr && places.common->lane_stride == 0) {
    const std::byte* const data = places.common->data + i * sizeof(Element);
    for (int lane = 0; lane < warp_size; ++lane) {
      std::memcpy(&elements[lane], data + places[lane].offset, sizeof(Element));
    }
  } else {
    for (const int lane : each(lanes)) {
      std::memcpy(&elements[lane], places[lane].data(lane) + i * sizeof(Element), sizeof(Element));
    }
  }
  to.assign(lanes, [&](int lane) { return widen(elements[lane]); });
}

Action load(Decoder& d, const Type& type, const Address& address, u32 bytes, Semantics semantics) {
  const std::vector<Slot> to = d.targets(0);
  const u32 element_bytes = type.bytes();
  require(to.size() * element_bytes == bytes);
  const auto load_one = element_bytes == 1   ? load_element<std::uint8_t>
                        : element_bytes == 2 ? load_element<std::uint16_t>
                        : element_bytes == 4 ? load_element<u32>
                                             : load_element<u64>;
  return [=, widen = Widen(type)](Warp& warp, Mask lanes) {
    const Places places = locate(warp, lanes, address, {bytes});
    if (semantics.strong) acquire_by_strong_read(warp, places[first_lane(lanes)]);
    const Mask doubtful =
        note_reads(warp, lanes, places, bytes, semantics.strong ? Stamp::strong : 0);
    count_request(warp, lanes, places, warp.here.instruction->counted_bytes, false);
    if (warp.launch().counting && places[first_lane(lanes)].region->is_global()) {
      warp.loading.insert(warp.loading.end(), to.begin(), to.end());
    }
    for (std::size_t i = 0; i < to.size(); ++i) {
      load_one(warp[to[i]], lanes, places, i, widen);
      for (const int lane : each(doubtful)) {
        const Place element{places[lane].region, places[lane].offset + i * element_bytes};
        set_origin(*warp.here.frame, to[i], lane, origin_at(warp, lane, element, element_bytes));
      }
    }
  };
}

Action store(Decoder& d, const Type& type, const Address& address, u32 bytes, Semantics semantics) {
  const std::vector<Slot> from = d.sources(1, type);
  const u32 element_bytes = type.bytes();
  require(from.size() * element_bytes == bytes);
  return [=](Warp& warp, Mask lanes) {
    const Places places = locate(warp, lanes, address, {bytes, true});
    if (semantics.releases) release_by_fence(warp);
    count_request(warp, lanes, places, warp.here.instruction->counted_bytes, true);
    for (const int lane : each(lanes)) {
      std::array<std::byte, widest_access + sizeof(u64)> value;
      for (std::size_t i = 0; i < from.size(); ++i) {
        const u64 element = warp[from[i]].get<u64>(lane);
        std::memcpy(&value[i * element_bytes], &element, sizeof element);
      }
      store_bytes(warp, lane, places[lane], value.data(), bytes,
                  semantics.strong ? Stamp::strong : 0);
    }
    if (any_origin(*warp.here.frame, from) == 0) return;
    for (const int lane : each(lanes)) {
      for (std::size_t i = 0; i < from.size(); ++i) {
        store_taint(warp, {places[lane].region, places[lane].offset + i * element_bytes},
                    element_bytes, origin_of(*warp.here.frame, from[i], lane));
      }
    }
  };
}

}  // namespace

Semantics::Semantics(Decoder& d) {
  const std::string_view name =
      d.choose({"weak", "volatile", "relaxed", "acquire", "release", "acq_rel"});
  strong = !name.empty() && name != "weak";
  releases = name == "release" || name == "acq_rel";
  d.choose({"cta", "cluster", "gpu", "sys"});
}

void store_bytes(Warp& warp, int lane, const Place& place, const void* value, u32 bytes,
                 int flags) {
  note_write(warp, stamp_of(warp, bit(lane), flags), place, bytes, value);
  if (reinterpret_cast<std::uintptr_t>(warp.launch().watched) -
          reinterpret_cast<std::uintptr_t>(place.data(lane)) <
      bytes) {
    settings().on_watched_store(name_store(warp, lane));
  }
  if ((flags & Stamp::strong) != 0 && std::memcmp(place.data(lane), value, bytes) != 0)
    ++warp.launch().changes;
  std::memcpy(place.data(lane), value, bytes);
}

void store_taint(Warp& warp, const Place& place, u32 bytes, u32 origin) {
  if (origin == 0) return;
  if (place.region->is_shared()) return taint_shared(place, bytes, origin);
  report_use(warp, origin);
}

Action decode_load_store(Decoder& d) {
  if (d.is({"prefetch", "prefetchu", "createpolicy"})) {
    d.ignore_all();
    return do_nothing;
  }
  if (!d.is({"ld", "ldu", "st"})) return {};
  const Semantics semantics(d);
  const Space space = d.space();
  d.ignore_cache_hints();
  d.has("cv");
  const Type& type = d.type();
  const u32 bytes = d.vector_size() * type.bytes();
  require(bytes <= widest_access);
  d.instruction.counted_bytes = bytes;
  if (d.opcode == "st") return store(d, type, d.address(0, space), bytes, semantics);
  return load(d, type, d.address(1, space), bytes, semantics);
}

}  // namespace ladder::emulator
