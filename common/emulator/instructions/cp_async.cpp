/// @file
/// `cp.async`. A copy may land at any time from its start to the wait that demands it. So its
/// target is poison from the start, and it lands at the wait: both ends of that span are tested.

#include "common/emulator/machine.hpp"
#include "common/emulator/memory.hpp"
#include "common/emulator/ptx.hpp"

namespace ladder::emulator {
namespace {

void start_copy(void* shared, const void* global, int bytes, int valid_bytes) {
  if (valid_bytes < 0 || valid_bytes > bytes) {
    fault(fmt::format("tells a cp.async of {} bytes to read {}", bytes, valid_bytes));
  }
  std::byte* to = shared_bytes(shared, bytes, bytes, "cp.async");
  check_global(global, valid_bytes, bytes, Access::read);
  poison(to, bytes);
  self->copies.start([=] {
    std::memset(to, 0, bytes);
    std::copy_n(static_cast<const std::byte*>(global), valid_bytes, to);
  });
}

}  // namespace

void cp_async_wait(int pending) { self->copies.wait(pending); }

}  // namespace ladder::emulator

namespace ladder::ptx {

using namespace emulator;

void cp_async(void* shared, const void* global, int valid_bytes) {
  start_copy(shared, global, vector_bytes, valid_bytes);
}

void cp_async_float(float* shared, const float* global) {
  start_copy(shared, global, sizeof(float), sizeof(float));
}

void cp_async_commit_group() { self->copies.commit(); }

void cp_async_mbarrier_arrive_noinc(Barrier& barrier) {
  Mbarrier& state = mbarrier_at(cvta_to_shared(&barrier));
  AsyncQueue& copies = self->copies;
  cluster.in_flight.push_back({"cp.async", self->block, &state, [&, count = copies.started()] {
                                 copies.finish_first(count);
                                 arrive(state);
                               }});
}

}  // namespace ladder::ptx
