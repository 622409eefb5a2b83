#include "common/emulator/machine/special_registers.hpp"

#include "common/emulator/emulator.hpp"

namespace ladder::emulator {
namespace {

using R = const SpecialRegister::Reader&;
using Value = std::uint64_t;

// clang-format off
constexpr SpecialRegister special_registers[] = {
  {"%tid",             [](R r) -> Value { return r.launch.block.unravel(r.warp.thread(r.lane)).of[r.axis]; }},
  {"%ntid",            [](R r) -> Value { return r.launch.block.of[r.axis]; }},
  {"%ctaid",           [](R r) -> Value { return r.warp.block->index.of[r.axis]; }},
  {"%nctaid",          [](R r) -> Value { return r.launch.grid.of[r.axis]; }},
  {"%laneid",          [](R r) -> Value { return r.lane; }},
  {"%warpid",          [](R r) -> Value { return r.warp.index; }},
  {"%nwarpid",         [](R) -> Value { return 64; }},
  {"WARP_SZ",          [](R) -> Value { return warp_size; }},
  {"%lanemask_eq",     [](R r) -> Value { return bit(r.lane); }},
  {"%lanemask_lt",     [](R r) -> Value { return bit(r.lane) - 1; }},
  {"%lanemask_le",     [](R r) -> Value { return 2 * bit(r.lane) - 1; }},
  {"%lanemask_ge",     [](R r) -> Value { return ~(bit(r.lane) - 1); }},
  {"%lanemask_gt",     [](R r) -> Value { return ~(2 * bit(r.lane) - 1); }},
  {"%smid",            [](R r) -> Value { return (r.warp.cluster().number * r.launch.cluster.count() + r.warp.block->rank) % sm_count; }},
  {"%nsmid",           [](R) -> Value { return sm_count; }},
  {"%clusterid",       [](R r) -> Value { return r.warp.block->index.of[r.axis] / r.launch.cluster.of[r.axis]; }},
  {"%nclusterid",      [](R r) -> Value { return r.launch.clusters().of[r.axis]; }},
  {"%cluster_ctaid",   [](R r) -> Value { return r.warp.block->index.of[r.axis] % r.launch.cluster.of[r.axis]; }},
  {"%cluster_nctaid",  [](R r) -> Value { return r.launch.cluster.of[r.axis]; }},
  {"%cluster_ctarank", [](R r) -> Value { return r.warp.block->rank; }},
  {"%cluster_nctarank",  [](R r) -> Value { return r.launch.cluster.count(); }},
  {"%dynamic_smem_size", [](R r) -> Value { return r.launch.dynamic_shared_bytes; }},
  // Cooperative groups find a grid's barrier through these two, and their scratch memory through the last.
  {"%envreg1",         [](R r) -> Value { return r.launch.grid_workspace >> 32; }},
  {"%envreg2",         [](R r) -> Value { return r.launch.grid_workspace & UINT32_MAX; }},
  {"%reserved_smem_offset_1", [](R r) -> Value { return r.warp.block->rank << rank_shift | 256; }}};
// clang-format on

}  // namespace

const SpecialRegister* find_special_register(std::string_view name) {
  for (const SpecialRegister& special : special_registers) {
    if (special.name == name) return &special;
  }
  return nullptr;
}

}  // namespace ladder::emulator
