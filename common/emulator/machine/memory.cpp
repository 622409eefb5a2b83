#include "common/emulator/memory.hpp"

#include <algorithm>
#include <cstring>

#include "common/emulator/builtins.hpp"
#include "common/emulator/machine.hpp"

// The linker's marks around the program's own code, constants and variables.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" const std::byte __executable_start[], _end[];

namespace ladder::emulator {
namespace {

// Stacks are not a power of two apart, or their tops would fight for one set of the CPU's cache.
constexpr std::size_t stack_bytes = (64 << 10) + 5 * 64;
// Each block's shared memory has unused room on both sides, so that a near miss is known for one.
constexpr std::size_t margin = 1 << 20;
constexpr std::align_val_t shared_alignment{1024};

// Pages that are never touched cost nothing.
std::byte* const stacks = new std::byte[max_cluster * max_threads * stack_bytes];
std::byte* const shared_arena = new (shared_alignment) std::byte[max_cluster * 2 * margin];

std::vector<Region> allowed;

std::int64_t distance(const void* from, const void* to) {
  return static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(to) -
                                   reinterpret_cast<std::uintptr_t>(from));
}

bool within(std::span<const std::byte> memory, const void* pointer, std::size_t count) {
  const auto offset = static_cast<std::size_t>(distance(memory.data(), pointer));
  return offset < memory.size() && count <= memory.size() - offset;
}

bool near_shared(const void* pointer) {
  return within({self->block->shared.data() - margin, 2 * margin}, pointer, 1);
}

std::string_view verb(Access access) { return access == Access::read ? "reads" : "writes"; }

/// An address as a row and a byte within that row, either of which may lie outside the matrix.
struct Spot {
  Spot(const Footprint& matrix, const void* pointer)
      : offset(
            static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(pointer) - matrix.address)),
        pitch(std::max<std::int64_t>(matrix.stride * matrix.element_bytes, 1)),
        row(offset / pitch),
        byte(offset % pitch) {}

  std::int64_t offset, pitch, row, byte;
};

/// Names an address by shared memory or by the nearest matrix.
std::string describe(const void* pointer) {
  if (near_shared(pointer)) {
    return fmt::format("byte {} of shared memory", distance(self->block->shared.data(), pointer));
  }
  if (within({self->stack.data() - margin, 2 * margin}, pointer, 1)) {
    return "an address beside the thread's own 64 KiB of variables";
  }
  const auto nearest = std::ranges::min_element(allowed, {}, [&](const Region& region) {
    const Spot spot(region.matrix, pointer);
    return std::max(-spot.offset, spot.offset - region.matrix.rows * spot.pitch);
  });
  if (nearest == allowed.end() || pointer == nullptr) return fmt::format("address {}", pointer);
  const Footprint& matrix = nearest->matrix;
  const Spot spot(matrix, pointer);
  return fmt::format("row {}, column {} of {} ({}x{}, row stride {})", spot.row,
                     spot.byte / matrix.element_bytes, nearest->name, matrix.rows, matrix.cols,
                     matrix.stride);
}

[[noreturn]] void misaligned(const void* pointer, std::size_t alignment) {
  fault(fmt::format("misaligned: an access that needs a multiple of {} bytes is {} past one, at {}",
                    alignment, reinterpret_cast<std::uintptr_t>(pointer) % alignment,
                    describe(pointer)));
}

[[gnu::noinline]] void check_other(const void* pointer, std::size_t count, Access access) {
  if (within({__executable_start, _end}, pointer, count)) return;
  if (near_shared(pointer)) shared_bytes(pointer, count, 1, "an access");
  check_global(pointer, count, 1, access);
}

/// Any load or store that the compiler made of a kernel's own C++.
void check(const void* pointer, std::size_t count, Access access) {
  if (self == nullptr || within(self->stack, pointer, count)) return;
  // A thread that spins on a flag must let the others run, and one that never ends be noticed.
  static std::uint16_t accesses = 0;
  if (++accesses == 0) yield();
  if (!within(self->block->shared, pointer, count)) check_other(pointer, count, access);
}

}  // namespace

void confine_to(std::vector<Region> regions) { allowed = std::move(regions); }

std::span<std::byte> stack_of(int thread_in_cluster) {
  return {stacks + thread_in_cluster * stack_bytes, stack_bytes};
}

void poison(std::byte* bytes, std::size_t count) {
  constexpr std::uint16_t nan = 0x7fff;
  for (std::size_t i = 0; i < count; i += sizeof nan) std::memcpy(bytes + i, &nan, sizeof nan);
}

std::span<std::byte> poisoned_shared_memory(int rank, int bytes) {
  std::byte* first = shared_arena + (2 * rank + 1) * margin;
  poison(first, round_up(bytes, 2));
  return {first, static_cast<std::size_t>(bytes)};
}

Block& block_at(std::uint32_t rank) {
  if (rank >= cluster.blocks.size()) {
    fault(fmt::format("reaches for rank {} in a cluster of {}", rank, cluster.blocks.size()));
  }
  Block& block = cluster.blocks[rank];
  if (block.live == 0) {
    fault(fmt::format("reaches into the shared memory of block {}, which has exited", block.index));
  }
  return block;
}

std::byte* shared_bytes(const Block& block, std::uint32_t offset, std::size_t count,
                        std::size_t alignment, std::string_view instruction) {
  if (offset + count > block.shared.size()) {
    fault(fmt::format("out of bounds: {} of {} bytes at byte {} of shared memory, which has {}",
                      instruction, count, static_cast<int>(offset), block.shared.size()));
  }
  if (offset % alignment != 0) {
    fault(fmt::format(
        "misaligned: {} needs a multiple of {} bytes, and is at byte {} of shared memory",
        instruction, alignment, offset));
  }
  return block.shared.data() + offset;
}

std::byte* shared_bytes(const void* pointer, std::size_t count, std::size_t alignment,
                        std::string_view instruction) {
  if (!near_shared(pointer)) {
    fault(fmt::format("gives {} an address that is not from shared_memory()", instruction));
  }
  const auto offset = static_cast<std::uint32_t>(distance(self->block->shared.data(), pointer));
  return shared_bytes(*self->block, offset, count, alignment, instruction);
}

void check_global(const void* pointer, std::size_t count, std::size_t alignment, Access access) {
  if ((reinterpret_cast<std::uintptr_t>(pointer) & (alignment - 1)) != 0)
    misaligned(pointer, alignment);
  if (count == 0) return;
  for (const auto& [name, matrix, writable] : allowed) {
    const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(pointer) - matrix.address;
    const std::size_t pitch = matrix.stride * matrix.element_bytes;
    const std::size_t width = matrix.cols * matrix.element_bytes;
    if (offset >= matrix.rows * pitch) continue;
    if (pitch == width ? offset + count > matrix.rows * pitch : offset % pitch + count > width)
      continue;
    if (writable || access == Access::read) return;
    fault(fmt::format("writes to an input, at {}", describe(pointer)));
  }
  fault(fmt::format("out of bounds: {} {} bytes at {}", verb(access), count, describe(pointer)));
}

// Kernels are compiled with -fsanitize=kernel-address,alignment, which makes the compiler call
// these before each load and store. No sanitizer's library is linked.
// NOLINTBEGIN(bugprone-reserved-identifier)
#define LADDER_CHECKS(bytes)                                                      \
  void __asan_load##bytes##_noabort(void* at) { check(at, bytes, Access::read); } \
  void __asan_store##bytes##_noabort(void* at) { check(at, bytes, Access::write); }

extern "C" {
// clang-format off
LADDER_CHECKS(1) LADDER_CHECKS(2) LADDER_CHECKS(4) LADDER_CHECKS(8) LADDER_CHECKS(16)
    // clang-format on
    void __asan_loadN_noabort(void* at, std::size_t bytes) {
  check(at, bytes, Access::read);
}
void __asan_storeN_noabort(void* at, std::size_t bytes) { check(at, bytes, Access::write); }
void __asan_handle_no_return() {}
void __asan_before_dynamic_init(const char* /*file*/) {}
void __asan_after_dynamic_init() {}

struct TypeMismatch {
  const char* file;
  std::uint32_t line, column;
  const void* type;
  std::uint8_t log2_alignment;
};
void __ubsan_handle_type_mismatch_v1(const TypeMismatch* site, void* at) {
  if (self != nullptr) misaligned(at, std::size_t{1} << site->log2_alignment);
}
}
// NOLINTEND(bugprone-reserved-identifier)

void* shared_memory_start() { return self->block->shared.data(); }

}  // namespace ladder::emulator
