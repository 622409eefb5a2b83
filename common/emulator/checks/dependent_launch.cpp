#include "common/emulator/checks/dependent_launch.hpp"

#include "common/emulator/machine/report.hpp"

namespace ladder::emulator {

void check_grid_dependency(Warp& warp, int lane, const Place& place, const Access& access) {
  Region& region = *place.region;
  if (warp.waited_for_grid_at != 0 || !region.is_global() || !warp.launch().finds_races) return;
  for (const Warp& other : warp.cluster().warps) {  // A barrier passes another warp's wait on.
    if (other.waited_for_grid_at != 0 && other.waited_for_grid_at <= warp.seen[other.agent]) return;
  }
  bool written = region.kind == Region::Kind::lent;
  if (!region.previous.empty()) {
    region.previous.for_each(place.offset, access.bytes, [&](const Cell& cell, auto, auto) {
      written = written || cell.write.time != 0;
    });
  }
  if (!written) return;
  fault(warp, lane,
        fmt::format("{} {} before griddepcontrol.wait, while the kernel before may still write it",
                    access.writes ? "writes" : "reads", name_place(region, place.offset)));
}

}  // namespace ladder::emulator
