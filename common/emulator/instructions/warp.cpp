/// @file
/// How the lanes of a warp meet at one instruction; and `__syncwarp`, shuffles and `elect`.

#include <algorithm>
#include <bit>

#include "common/emulator/machine.hpp"
#include "common/emulator/ptx.hpp"

namespace ladder::emulator {

void close_full_meetings(Warp& warp) {
  std::erase_if(warp.meetings, [&](const Meeting* meeting) {
    const bool full = (meeting->mask & warp.live & ~meeting->arrived) == 0;
    if (full) wake(*meeting->host);
    return full;
  });
}

bool join(Meeting& meeting, void* operands) {
  Warp& warp = *self->warp;
  if ((meeting.mask & self->bit()) == 0) {
    fault(fmt::format("is not in the mask {:#010x} of its own {}", meeting.mask,
                      meeting.instruction));
  }
  const auto found = std::ranges::find_if(warp.meetings, [&](const Meeting* other) {
    return other->mask == meeting.mask && other->instruction == meeting.instruction;
  });
  const bool hosts = found == warp.meetings.end();
  Meeting& joined = hosts ? *warp.meetings.emplace_back(&meeting) : **found;
  if (hosts) joined.host = self;
  joined.arrived |= self->bit();
  self->operands = operands;
  close_full_meetings(warp);
  if (hosts && (meeting.mask & warp.live) == self->bit()) return true;
  sleep([&] {
    return fmt::format("at {} for the lanes {:#010x} of its warp", joined.instruction,
                       joined.mask & warp.live & ~joined.arrived);
  });
  return hosts;
}

void dismiss(const Meeting& meeting) { self->warp->ready |= meeting.arrived; }

std::uint64_t shuffle_bits(unsigned mask, std::uint64_t bits, int source) {
  struct Operands {
    std::uint64_t given;
    int source;
    std::uint64_t taken = 0;
  } own{bits, source};
  Meeting meeting{"a shuffle", mask};
  if (!join(meeting, &own)) return own.taken;

  constexpr std::uint64_t undefined = 0x7fff7fff7fff7fff;  // From a lane that takes no part.
  const auto present = [&](int lane) { return (meeting.arrived >> lane & 1) != 0; };
  const auto of = [](int lane) { return static_cast<Operands*>(self->warp->lanes[lane].operands); };
  for (int lane = 0; lane < warp_size; ++lane) {
    if (!present(lane)) continue;
    of(lane)->taken = present(of(lane)->source) ? of(of(lane)->source)->given : undefined;
  }
  dismiss(meeting);
  return own.taken;
}

}  // namespace ladder::emulator

using namespace ladder::emulator;

void __syncwarp(unsigned mask) {  // NOLINT(bugprone-reserved-identifier)
  Meeting meeting{"__syncwarp", mask};
  if (join(meeting, nullptr)) dismiss(meeting);
}

bool ladder::ptx::elect_sync() {
  Meeting meeting{"elect_sync", ~0U};
  bool elected = false;
  if (join(meeting, &elected)) {
    *static_cast<bool*>(self->warp->lanes[std::countr_zero(meeting.arrived)].operands) = true;
    dismiss(meeting);
  }
  return elected;
}
