/// @file
/// Shared-memory addresses, `mapa`, and the plain store to global memory.

#include "common/emulator/machine.hpp"
#include "common/emulator/memory.hpp"
#include "common/emulator/ptx.hpp"

namespace ladder::ptx {

using namespace emulator;

int cluster_ctarank() { return self->block->rank; }

std::uint32_t mapa(int rank, const void* local) {
  const std::byte* byte = shared_bytes(local, 0, 1, "an instruction");
  return rank << rank_shift | (byte - self->block->shared.data());
}

std::uint32_t cvta_to_shared(const void* pointer) { return mapa(cluster_ctarank(), pointer); }

void st_global_v4(void* global, uint4 bits) {
  check_global(global, sizeof bits, sizeof bits, Access::write);
  std::memcpy(global, &bits, sizeof bits);
}

}  // namespace ladder::ptx
