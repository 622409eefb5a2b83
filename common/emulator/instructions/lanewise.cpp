#include "common/emulator/instructions/lanewise.hpp"

namespace ladder::emulator {

Action each_lane(Decoder& d, const Type& type, int operands, std::function<u64(Values)> formula) {
  std::array<Slot, 4> from{};
  for (int i = 0; i < operands; ++i) from[i] = d.source(i + 1, type);
  return [formula = std::move(formula), from, to = d.target(0)](Warp& warp, Mask lanes) {
    for (const int lane : each(lanes)) {
      const auto value = [&](int i) { return warp[from[i]].get<u64>(lane); };
      warp[to].set(lane, formula({value(0), value(1), value(2), value(3)}));
    }
  };
}

}  // namespace ladder::emulator
