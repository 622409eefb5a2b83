#include "common/emulator/machine/access.hpp"

#include "common/emulator/checks/dependent_launch.hpp"
#include "common/emulator/machine/report.hpp"

namespace ladder::emulator {
namespace {

/// A `.shared` address may leave out its block's rank. A `.shared::cluster` one always has it.
std::uint64_t shared_to_generic(std::uint32_t address, std::uint32_t own_rank) {
  const std::uint32_t ranked = address >> rank_shift == 0 ? address | own_rank : address;
  return shared_window + static_cast<std::int32_t>(ranked);
}

std::uint32_t own_rank(const Warp& warp, Space space) {
  return space == Space::shared ? warp.block->rank << rank_shift : 0;
}

/// Returns the block that a shared address is in, or else the warp's own.
Block& block_at(Warp& warp, int lane, std::uint64_t address) {
  std::vector<Block>& blocks = warp.cluster().blocks;
  const std::uint64_t rank = (address - shared_window) >> rank_shift;
  if (rank >= blocks.size()) {
    if (rank >= 16 || offset_of(address) > warp.block->shared_memory.size()) return *warp.block;
    fault(warp, lane, fmt::format("reaches for rank {} in a cluster of {}", rank, blocks.size()));
  }
  if (blocks[rank].live == 0 && warp.launch().finds_races) {
    fault(warp, lane,
          fmt::format("reaches into the shared memory of {}, which has exited",
                      name_block(warp.launch(), blocks[rank].index)));
  }
  return blocks[rank];
}

Region* find_region(Warp& warp, int lane, std::uint64_t address, const Access& access) {
  if (in_window(shared_window, address)) {
    for (Region& region : block_at(warp, lane, address).shared) {
      if (region.holds(address - region.address, access.bytes)) return &region;
    }
    return nullptr;
  }
  if (!in_window(local_window, address) && !in_window(parameter_window, address)) {
    return find_global(address, access.bytes);
  }
  Region& region = in_window(local_window, address) ? warp.stack : warp.launch().parameters;
  return region.holds(address - region.address, access.bytes) ? &region : nullptr;
}

/// Returns the shared array that an access was meant for: the known one, or else the nearest.
const Region& intended_array(const Block& block, std::uint64_t address, const Variable* array) {
  return *std::ranges::min_element(block.shared, {}, [&](const Region& region) -> std::uint64_t {
    if (array != nullptr) return region.variable == array ? 0 : 1;
    if (region.kind == Region::Kind::reserved) return UINT64_MAX;
    const std::uint64_t away =
        address < region.address ? region.address - address
                                 : std::max(address - region.address, region.bytes) - region.bytes;
    return region.bytes == 0 && address < region.address ? UINT64_MAX - 1 : away;
  });
}

[[noreturn]] void out_of_bounds(Warp& warp, int lane, std::uint64_t address, const Access& access) {
  const std::string does = fmt::format(
      "{}{} {} bytes", access.what == "an access" ? "" : fmt::format("{} ", access.what),
      access.writes ? "writes" : "reads", access.bytes);
  const Region* meant = nullptr;
  if (in_window(shared_window, address)) {
    if (offset_of(address) < 1 << 20 &&
        (address - shared_window) >> rank_shift == not_shared >> rank_shift) {
      fault(warp, lane,
            fmt::format("gives {} an address that is not in shared memory", access.what));
    }
    meant = &intended_array(block_at(warp, lane, address), address, access.array);
  } else if (in_window(local_window, address)) {
    meant = &warp.stack;
  } else if (in_window(parameter_window, address)) {
    meant = &warp.launch().parameters;
  } else {
    meant = nearest_global(address);
  }
  if (meant == nullptr) {
    constexpr std::uint64_t near_null = 1 << 22;
    fault(warp, lane,
          address < near_null
              ? fmt::format("{} at address {:#x}, through a null pointer", does, address)
              : fmt::format("{} at address {:#x}, which is in no allocation: a host pointer on the "
                            "device? Kernels need memory from cudaMalloc or cudaMallocManaged",
                            does, address));
  }
  fault(warp, lane,
        fmt::format("{}: {} at {}", meant->freed ? "use after free" : "out of bounds", does,
                    name_place(*meant, address - meant->address)));
}

}  // namespace

std::uint64_t Address::of(const Warp& warp, int lane) const {
  const std::uint64_t address = warp[base].get<std::uint64_t>(lane) + offset;
  if (space != Space::shared && space != Space::cluster) return address;
  return shared_to_generic(address, own_rank(warp, space));
}

PerLane<std::uint64_t> Address::of(const Warp& warp) const {
  const Register& bases = warp[base];
  const std::uint64_t added = offset;
  PerLane<std::uint64_t> addresses;
  if (space == Space::shared || space == Space::cluster) {
    const std::uint32_t rank = own_rank(warp, space);
    for (int i = 0; i < warp_size; ++i)
      addresses[i] = shared_to_generic(bases.low[i] + added, rank);
  } else {
    for (int i = 0; i < warp_size; ++i) addresses[i] = bases.get<std::uint64_t>(i) + added;
  }
  return addresses;
}

Place locate(Warp& warp, int lane, std::uint64_t address, const Access& access) {
  Region* region = find_region(warp, lane, address, access);
  if (region == nullptr || (access.array != nullptr && region->variable != access.array)) {
    out_of_bounds(warp, lane, address, access);
  }
  const Place place{region, address - region->address};
  if ((address & (access.alignment - 1)) != 0) {
    fault(warp, lane,
          fmt::format("misaligned: {} that needs a multiple of {} bytes is {} past one, at {}",
                      access.what, access.alignment, address % access.alignment,
                      name_place(*region, place.offset)));
  }
  if (access.writes && !region->writable) {
    fault(warp, lane, fmt::format("writes to an input, at {}", name_place(*region, place.offset)));
  }
  if (warp.launch().dependent) check_grid_dependency(warp, lane, place, access);
  return place;
}

Places locate(Warp& warp, Mask lanes, const PerLane<std::uint64_t>& addresses,
              const Access& access) {
  // Nearly always, all lanes are in the first lane's region, and the host can check them at once.
  const int first = first_lane(lanes);
  Region* const region = locate(warp, first, addresses[first], access).region;
  const std::uint64_t start = region->address;
  const std::uint64_t last = region->bytes - access.bytes;
  const std::uint64_t low_bits = access.alignment - 1;
  Places places;
  for (int i = 0; i < warp_size; ++i) places[i] = {region, addresses[i] - start};
  Mask doubtful = lanes_where([&](int i) {
    const std::uint64_t offset = addresses[i] - start;
    return ((offset | (last - offset)) >> 63 | (addresses[i] & low_bits)) != 0;
  });
  if (region->pitch != 0) {
    for (const int i : each(lanes))
      doubtful |= region->holds(places[i].offset, access.bytes) ? 0 : bit(i);
  }
  if (warp.launch().dependent && warp.waited_for_grid_at == 0) doubtful = lanes;
  for (const int i : each(lanes & doubtful)) places[i] = locate(warp, i, addresses[i], access);
  if ((lanes & doubtful) == 0) places.common = region;
  return places;
}

Place locate_shared(Warp& warp, int lane, std::uint64_t address, const Access& access) {
  return locate(warp, lane,
                in_window(shared_window, address) ? address : shared_window + not_shared, access);
}

}  // namespace ladder::emulator
