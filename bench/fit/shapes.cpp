#include "bench/fit/shapes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ladder::fit {
namespace {

/// No matrix has more elements than this, so that a product fits on a small card.
constexpr double most_elements = 2e8;

/// Draws a linear layer. One side is a hidden size, and the other is up to seven times as long.
Product draw_layer(Random& random, int m) {
  const int hidden = random.size(1536, 8192, random.one_in(4) ? 64 : 512);
  const int other = random.one_in(6) ? hidden : random.size(hidden, 7 * hidden, 128);
  return random.one_in(3) ? Product{m, hidden, other} : Product{m, other, hidden};
}

/// Log-uniform draws alone would mostly have a handful of rows, where the choice is easy.
int draw_few_rows(Random& random) {
  return random.one_in(3) ? random.size(1, 256) : 1 + static_cast<int>(256 * random.fraction());
}

Product draw_narrow(Random& random) {
  const int m = random.size(256, random.one_in(4) ? 65536 : 8192, random.one_in(2) ? 256 : 1);
  if (random.one_in(3)) return {m, random.size(128, 4096, 64), random.size(64, 1024, 64)};
  return {m, random.size(64, 1536, 64), random.size(512, 8192, 64)};
}

Product draw_long_k(Random& random) {
  return {random.size(64, 2048, 64), random.size(64, 2048, 64), random.size(16384, 98304, 64)};
}

}  // namespace

std::string Product::text() const {
  return fmt::format("{}x{}x{}{}", m, n, k, b_is_kn ? " kn" : "");
}

int Random::size(int low, int high, int step) {
  const double value = low * std::pow(1.0 * high / low, fraction());
  return step * std::max(1, static_cast<int>(std::lround(value / step)));
}

Product draw_product(Random& random, const Mix& mix) {
  const double kind = random.fraction() * (mix.few_rows + mix.middle + mix.narrow + mix.long_k);
  const auto draw = [&] {
    if (kind < mix.few_rows) return draw_layer(random, draw_few_rows(random));
    if (kind < mix.few_rows + mix.middle) return draw_layer(random, random.size(257, 8192));
    if (kind < mix.few_rows + mix.middle + mix.narrow) return draw_narrow(random);
    return draw_long_k(random);
  };
  while (true) {
    const Product one = draw();
    const double largest =
        std::max({1.0 * one.m * one.n, 1.0 * one.m * one.k, 1.0 * one.n * one.k});
    if (one.flops() <= mix.most_flops && largest <= most_elements) return one;
  }
}

int unaligned(Random& random, int size) { return size + random.size(1, 7); }

}  // namespace ladder::fit
