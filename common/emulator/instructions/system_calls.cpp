#include "common/emulator/instructions/system_calls.hpp"

#include <cstdio>

#include "common/emulator/machine/report.hpp"

namespace ladder::emulator {
namespace {

std::string string_at(Warp& warp, int lane, u64 address) {
  std::string text;
  while (const auto letter = static_cast<char>(*locate(warp, lane, address++, {1}).data(lane)))
    text += letter;
  return text;
}

template <typename T>
std::string printed(const std::string& conversion, T value) {
  std::string text(std::max(std::snprintf(nullptr, 0, conversion.c_str(), value), 0), '\0');
  std::snprintf(text.data(), text.size() + 1, conversion.c_str(), value);
  return text;
}

/// `vprintf` takes a format, and a buffer in which each value is aligned to its own size.
u64 call_printf(Warp& warp, int lane, std::span<const u64> arguments) {
  const std::string format = string_at(warp, lane, arguments[0]);
  u64 cursor = arguments[1];
  u64 count = 0;
  const auto next = [&]<typename T>(T value) {
    cursor = aligned_up(cursor, sizeof value) + sizeof value;
    std::memcpy(&value, locate(warp, lane, cursor - sizeof value, {sizeof value}).data(lane),
                sizeof value);
    ++count;
    return value;
  };
  std::string& out = *warp.launch().printed;
  for (std::size_t i = 0; i < format.size(); ++i) {
    const std::size_t end =
        format[i] == '%' ? format.find_first_not_of("-+ #0123456789.*hlz", i + 1) : format.npos;
    if (end == format.npos) {
      out += format[i];
      continue;
    }
    std::string conversion;
    bool is_long = false;
    for (; i < end; ++i) {
      if (format[i] == 'l' || format[i] == 'z') {
        is_long = true;
      } else {
        conversion += format[i] == '*' ? std::to_string(next(0)) : format.substr(i, 1);
      }
    }
    const char kind = format[end];
    const auto among = [&](std::string_view kinds) { return kinds.find(kind) != kinds.npos; };
    if (among("diouxX") && is_long) {
      out += printed(conversion + "ll" + kind, next(0LL));
    } else if (among("diouxXc")) {
      out += printed(conversion + kind, next(0));
    } else if (among("fFeEgGaA")) {
      out += printed(conversion + kind, next(0.0));
    } else if (kind == 's') {
      const u64 address = next(u64{});
      out += printed(conversion + kind,
                     address == 0 ? "(null)" : string_at(warp, lane, address).c_str());
    } else if (kind == 'p') {
      out += fmt::format("{:#x}", next(u64{}));
    } else {
      out += kind == '%' ? "%" : conversion + kind;
    }
  }
  return count;
}

u64 call_assert(Warp& warp, int lane, std::span<const u64> arguments) {
  fault(warp, lane, fmt::format("Assertion `{}` failed", string_at(warp, lane, arguments[0])));
}

u64 call_malloc(Warp& /*warp*/, int /*lane*/, std::span<const u64> arguments) {
  const Region* region = allocate(Region::Kind::device, arguments[0]);
  return region == nullptr ? 0 : region->address;
}

u64 call_free(Warp& warp, int lane, std::span<const u64> arguments) {
  if (arguments[0] == 0) return 0;
  Region* region = find_global(arguments[0], 0);
  if (region == nullptr || region->address != arguments[0] || region->variable != nullptr ||
      region->kind != Region::Kind::device) {
    fault(warp, lane, "frees a pointer that malloc did not return, or frees it twice");
  }
  release(*region);
  return 0;
}

constexpr auto system_calls = std::to_array<SystemCall>({{"vprintf", 2, call_printf},
                                                         {"__assertfail", 5, call_assert},
                                                         {"malloc", 1, call_malloc},
                                                         {"free", 1, call_free}});

}  // namespace

const SystemCall* find_system_call(std::string_view name) {
  const auto* found = std::ranges::find(system_calls, name, &SystemCall::name);
  return found == system_calls.end() ? nullptr : found;
}

}  // namespace ladder::emulator
