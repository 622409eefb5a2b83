/// @file
/// Random products of the kinds that users bring, from which a model draws the ones to time.
#pragma once

#include <cstdint>
#include <random>
#include <string>

namespace ladder::fit {

/// A Product is the shape of a GEMM, and the way its B is stored.
struct Product {
  int m = 0;
  int n = 0;
  int k = 0;
  bool b_is_kn = false;

  [[nodiscard]] double flops() const { return 2.0 * m * n * k; }
  [[nodiscard]] std::string text() const;
  bool operator==(const Product&) const = default;
};

/// Random draws numbers without the standard distributions, which differ between libraries.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  /// Returns a number that is uniform in [0, 1).
  double fraction() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }
  bool one_in(int count) { return fraction() * count < 1; }
  /// Returns a multiple of `step` that is about log-uniform from `low` to `high`.
  int size(int low, int high, int step = 1);

 private:
  std::mt19937_64 engine_;
};

/// Mix says how often each kind of product is drawn. Only the ratios of its weights matter.
struct Mix {
  double few_rows = 0;       ///< A layer like a language model's, with M up to 256.
  double middle = 0;         ///< Such a layer, with M from 257 to 8192.
  double narrow = 0;         ///< A narrow N or a small K, as in a small model, a shard or a router.
  double long_k = 0;         ///< A small C and a very long K, as in a weight's gradient.
  double most_flops = 5e11;  ///< A larger product would take too long to time.
};

/// Draws a product whose N and K are multiples of 64, and whose B is stored N×K.
Product draw_product(Random& random, const Mix& mix);

/// Returns a size just above this multiple of 8, at which packed 16-bit rows are not aligned.
int unaligned(Random& random, int size);

}  // namespace ladder::fit
