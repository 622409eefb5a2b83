/// @file
/// `cp.async.bulk.tensor`. A load poisons its box at once, and lands when nothing else can run. A
/// store reads its box only when a wait demands it.

#include <algorithm>

#include "common/emulator/machine.hpp"
#include "common/emulator/memory.hpp"
#include "common/emulator/ptx.hpp"
#include "common/emulator/tensor_map.hpp"

namespace ladder::emulator {
namespace {

/// One box of a matrix, and its place in a block's shared memory.
struct Box {
  Box(const CUtensorMap& opaque, Position corner, std::uint32_t address)
      : at(corner), block(&block_at(address >> rank_shift)), offset(offset_of(address)) {
    std::memcpy(static_cast<void*>(&map), &opaque, sizeof map);
    if (map.mark != TensorMap::valid) fault("gives TMA a tensor map that was never encoded");
    if (first_byte() % vector_bytes != 0) {
      fault(
          fmt::format("misaligned: a TMA box starts on 16 bytes, and column {} does not", at.col));
    }
    shared_bytes(*block, offset, map.box_bytes(), 128, "a TMA box");
  }

  [[nodiscard]] std::int64_t first_byte() const { return std::int64_t{at.col} * map.element_bytes; }

  /// Calls `visit(shared, global, inside)` for each 16 bytes of the box, of which the first
  /// `inside` lie in the matrix. In shared memory the rows are packed, and then swizzled.
  template <typename Visit>
  void for_each_chunk(const Visit& visit) const {
    for (int i = 0; i < map.box_bytes(); i += vector_bytes) {
      const std::int64_t row = std::int64_t{at.row} + i / map.box_row_bytes;
      const std::int64_t byte = first_byte() + i % map.box_row_bytes;
      const bool outside = row < 0 || row >= map.rows || byte < 0 || byte >= map.row_bytes;
      visit(block->shared.data() + swizzled(offset + i, map.swizzle_span),
            outside ? nullptr : map.data + row * map.pitch + byte,
            outside ? 0 : std::min<std::int64_t>(map.row_bytes - byte, vector_bytes));
    }
  }

  TensorMap map{};
  Position at;
  Block* block;
  std::uint32_t offset;
};

void load_into(int rank, void* shared, const CUtensorMap& map, Position at, ptx::Barrier& barrier) {
  const Box box(map, at, ptx::mapa(rank, shared));
  Mbarrier& state = mbarrier_at(ptx::mapa(rank, &barrier));
  box.for_each_chunk([](std::byte* to, const std::byte* from, int inside) {
    check_global(from, inside, 1, Access::read);
    poison(to, vector_bytes);
  });
  cluster.in_flight.push_back({"TMA load", box.block, &state, [box, &state] {
                                 box.for_each_chunk(
                                     [](std::byte* to, const std::byte* from, int inside) {
                                       std::memset(to, 0, vector_bytes);
                                       std::copy_n(from, inside, to);
                                     });
                                 count_bytes(state, box.map.box_bytes());
                               }});
}

}  // namespace

void tma_store_wait(int pending) { self->stores.wait(pending); }

}  // namespace ladder::emulator

namespace ladder::ptx {

using namespace emulator;

void cp_async_bulk_tensor_load(void* shared, const CUtensorMap& map, Position at, Barrier& barrier,
                               CachePolicy /*policy*/) {
  load_into(cluster_ctarank(), shared, map, at, barrier);
}

void cp_async_bulk_tensor_multicast(void* shared, const CUtensorMap& map, Position at,
                                    Barrier& barrier, int blocks, CachePolicy /*policy*/) {
  for (int rank = 0; rank < blocks; ++rank) load_into(rank, shared, map, at, barrier);
}

void cp_async_bulk(void* shared, const void* global, std::uint32_t bytes, Barrier& barrier) {
  if (bytes % vector_bytes != 0)
    fault(fmt::format("asks TMA for {} bytes, no multiple of 16", bytes));
  check_global(global, bytes, vector_bytes, Access::read);
  std::byte* to = shared_bytes(shared, bytes, vector_bytes, "a TMA copy");
  Mbarrier& state = mbarrier_at(cvta_to_shared(&barrier));
  poison(to, bytes);
  cluster.in_flight.push_back({"TMA load", self->block, &state, [=, &state] {
                                 std::memcpy(to, global, bytes);
                                 count_bytes(state, static_cast<int>(bytes));
                               }});
}

/// A chunk that starts inside the matrix is written whole, even if the row ends within it.
void cp_async_bulk_tensor_store(const CUtensorMap& map, Position at, const void* shared) {
  if (at.row < 0 || at.col < 0) fault("starts a TMA store at a negative coordinate");
  const Box box(map, at, cvta_to_shared(shared));
  box.for_each_chunk([](const std::byte* /*from*/, const std::byte* to, int inside) {
    if (inside > 0) check_global(to, vector_bytes, vector_bytes, Access::write);
  });
  self->stores.start([box] {
    box.for_each_chunk([](const std::byte* from, std::byte* to, int inside) {
      if (inside > 0) std::memcpy(to, from, vector_bytes);
    });
  });
}

void cp_async_bulk_commit_group() { self->stores.commit(); }

}  // namespace ladder::ptx
