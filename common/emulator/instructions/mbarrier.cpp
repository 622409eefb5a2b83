/// @file
/// `mbarrier`: a phase ends when no arrival and no byte is missing. And `st.async`.

#include "common/emulator/machine.hpp"
#include "common/emulator/memory.hpp"
#include "common/emulator/ptx.hpp"

namespace ladder::emulator {
namespace {

/// The state is kept aside. The barrier's own bytes hold this, until something overwrites them.
constexpr ptx::Barrier initialised = 0x7fff'ba55'7fff'1e55;

void end_phase_if_complete(Mbarrier& barrier) {
  if (barrier.missing_arrivals != 0 || barrier.missing_bytes != 0) return;
  ++barrier.phase;
  barrier.missing_arrivals = barrier.arrivals;
  wake_all(barrier.waiting);
  if (self != nullptr) yield();  // So that a stage which is released too soon is refilled too soon.
}

std::byte* bytes_of(const Block& block, std::uint32_t offset) {
  return shared_bytes(block, offset, sizeof initialised, sizeof initialised, "an mbarrier");
}

}  // namespace

Mbarrier& mbarrier_at(std::uint32_t address) {
  Block& block = block_at(address >> rank_shift);
  const std::uint32_t offset = offset_of(address);
  if (std::memcmp(bytes_of(block, offset), &initialised, sizeof initialised) != 0) {
    fault(
        fmt::format("uses the mbarrier at byte {} of block {}, which is not initialised yet or "
                    "was overwritten",
                    offset, block.index));
  }
  return block.mbarriers[offset];
}

void arrive(Mbarrier& barrier) {
  if (barrier.missing_arrivals == 0) {
    fault(
        fmt::format("one arrival too many: an mbarrier that takes {} a phase has them all, and "
                    "still waits for {} bytes",
                    barrier.arrivals, barrier.missing_bytes));
  }
  --barrier.missing_arrivals;
  end_phase_if_complete(barrier);
}

void count_bytes(Mbarrier& barrier, int bytes) {
  barrier.missing_bytes -= bytes;
  end_phase_if_complete(barrier);
}

}  // namespace ladder::emulator

namespace ladder::ptx {

using namespace emulator;

void mbarrier_init(Barrier& barrier, int arrivals) {
  if (arrivals < 1 || arrivals >= 1 << 20) fault("an mbarrier takes 1 to 2^20-1 arrivals");
  const std::uint32_t offset = offset_of(cvta_to_shared(&barrier));
  std::memcpy(bytes_of(*self->block, offset), &initialised, sizeof initialised);
  self->block->mbarriers[offset] = {arrivals, arrivals};
}

void mbarrier_arrive(Barrier& barrier) { arrive(mbarrier_at(cvta_to_shared(&barrier))); }

void mbarrier_arrive_cluster(int rank, Barrier& barrier) {
  arrive(mbarrier_at(mapa(rank, &barrier)));
}

void mbarrier_arrive_expect_tx(Barrier& barrier, int bytes) {
  Mbarrier& state = mbarrier_at(cvta_to_shared(&barrier));
  state.missing_bytes += bytes;
  arrive(state);
}

/// The barrier remembers only the parity of the phase that is open. Any other parity has ended.
void mbarrier_wait_parity(Barrier& barrier, int parity) {
  const std::uint32_t address = cvta_to_shared(&barrier);
  Mbarrier& state = mbarrier_at(address);
  while (state.phase % 2 == (parity & 1)) {
    state.waiting.push_back(self);
    sleep([&] {
      return fmt::format(
          "for parity {} of the mbarrier at byte {}, whose phase {} lacks {} of {} "
          "arrivals and {} bytes",
          parity, offset_of(address), state.phase, state.missing_arrivals, state.arrivals,
          state.missing_bytes);
    });
  }
}

void st_async(std::uint32_t target, const float (&values)[4], std::uint32_t barrier) {
  if (target >> rank_shift != barrier >> rank_shift) {
    fault("gives st.async a target and an mbarrier in different blocks");
  }
  Block& block = block_at(target >> rank_shift);
  Mbarrier& state = mbarrier_at(barrier);
  std::byte* to = shared_bytes(block, offset_of(target), sizeof values, sizeof values, "st.async");
  poison(to, sizeof values);
  cluster.in_flight.push_back(
      {"st.async", &block, &state, [to, &state, copy = std::to_array(values)] {
         std::memcpy(to, &copy, sizeof copy);
         count_bytes(state, sizeof copy);
       }});
}

}  // namespace ladder::ptx
