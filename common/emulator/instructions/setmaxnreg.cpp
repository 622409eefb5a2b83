/// @file
/// `setmaxnreg` moves registers between a block's warps. `.dec` puts some into a pool, and `.inc`
/// waits until the pool has enough. If the counts do not add up, it waits for ever.

#include "common/emulator/instructions/families.hpp"
#include "common/emulator/machine/report.hpp"

namespace ladder::emulator {

Action decode_setmaxnreg(Decoder& d) {
  if (d.opcode != "setmaxnreg") return {};
  const bool grows = d.choose({"inc", "dec"}) == "inc";
  d.ignore({"sync", "aligned", "u32"});
  d.instruction.whole_warp = true;
  require(d.immediate(0) >= 24 && d.immediate(0) <= 256);
  const auto wanted = static_cast<int>(d.immediate(0));
  d.routine.most_registers = std::max(d.routine.most_registers, wanted);

  return [=](Warp& warp, Mask lanes) {
    if (warp.register_count == 0) return;
    if (grows ? wanted < warp.register_count : wanted > warp.register_count) {
      fault(warp, 0,
            fmt::format("asks setmaxnreg.{} for {} registers, and has {}", grows ? "inc" : "dec",
                        wanted, warp.register_count));
    }
    auto& pool = warp.block->register_pools[warp.index % warp.block->register_pools.size()];
    pool.requests.insert(pool.requests.begin(), {&warp, wanted});
    warp.sleep(lanes, [&warp, &pool, wanted] {
      return fmt::format(
          "at setmaxnreg to grow from {} registers to {}, and the other warps have given up only "
          "{}",
          warp.register_count, wanted, pool.spare);
    });
    std::erase_if(pool.requests, [&](const auto& request) {
      const auto [asker, count] = request;
      if (count - asker->register_count > pool.spare) return false;
      pool.spare -= count - asker->register_count;
      asker->register_count = count;
      asker->wake(all_lanes);
      return true;
    });
  };
}

}  // namespace ladder::emulator
