/// @file
/// `mma.sync` multiplies operands that lie in one warp's registers. tensor_core.hpp has their
/// layout.

#include "common/emulator/instructions/tensor_core.hpp"

namespace ladder::emulator {

Action decode_mma(Decoder& d) {
  if (d.opcode != "mma") return {};
  d.ignore({"sync", "aligned"});
  d.instruction.whole_warp = true;
  require(d.has("row") && d.has("col"));
  const auto [m, n, k] = take_shape(d);
  Product product;
  for (Type* type : {&product.d_type, &product.a_type, &product.b_type, &product.c_type})
    *type = d.type();
  product.d = d.targets(0);
  product.c = d.sources(3, product.c_type);
  product.check(d, m, n, k);
  const std::vector<Slot> a = d.sources(1);
  const std::vector<Slot> b = d.sources(2);
  const int bits = k * product.a_type.bits;
  require(std::cmp_equal(a.size() * 32 * warp_size, m * bits) &&
          std::cmp_equal(b.size() * 32 * warp_size, n * bits));
  return [=, rows = m, columns = n](Warp& warp, Mask) {
    Frame& frame = *warp.here.frame;
    product.run(frame, gather_rows(frame, a, rows), gather_rows(frame, b, columns));
  };
}

}  // namespace ladder::emulator
