/// @file
/// One matrix of a test, set between guard bands.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "common/harness/data/memory.hpp"
#include "common/harness/data/view.hpp"

namespace ladder {

struct OperandSpec {
  std::string_view name;
  ElementType type;
  int rows;
  int cols;
  bool aligned_rows = false;  ///< Whatever the Layout says, because the baseline needs it.
  bool for_baseline =
      false;  ///< Other inputs in the baseline's form; Job::prepare fills it. These come last.
};

/// How a matrix lies in memory, in elements. The default is packed.
struct Layout {
  bool align_rows = false;  ///< Round each row up to a multiple of 16 bytes.
  std::int64_t gap = 0;     ///< Further padding after each row.
  int offset = 0;           ///< How far the first element is from an aligned address.

  // These two change the view's shape, so only a job whose binding looks for them may use them.
  bool transposed = false;  ///< Store it with its rows and columns exchanged.
  int extra_rows = 0;       ///< Store this many more rows, such as gaps between stacked matrices.
};

/// What a floating-point input holds.
struct Fill {
  enum class Kind : std::uint8_t {
    normal,     ///< Seeded, with mean 0 and deviation 1.
    integers,   ///< Seeded, from -2 to 2: fp32 sums of their products are exact.
    constant,   ///< `value` everywhere.
    first_row,  ///< `value` in row 0 and NaN below.
    corner,     ///< `value` at (0, 0) and zero elsewhere.
    counting,   ///< 1, 2, 3... row by row.
    codes,      ///< For FP8: the bytes 0 to 255, over and over.
  };
  Kind kind = Kind::normal;
  float value = 0;
};

namespace fills {
constexpr Fill normal{Fill::Kind::normal};
constexpr Fill integers{Fill::Kind::integers};
constexpr Fill ones{Fill::Kind::constant, 1};
constexpr Fill twos{Fill::Kind::constant, 2};
}  // namespace fills

class Operand {
 public:
  /// Allocates the matrix and its guard bands, and fills both with `poison_byte`.
  Operand(Place place, const OperandSpec& spec, const Layout& layout);

  /// What the constructor would allocate. A double, because a hopeless size must not overflow.
  static double bytes_needed(const OperandSpec& spec, const Layout& layout);

  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] const View& view() const { return view_; }
  [[nodiscard]] const Allocation& memory() const { return memory_; }

  void poison(cudaStream_t stream = nullptr) const { memory_.fill(poison_byte, stream); }

  /// The values depend on the seed and the position alone, not on the layout.
  void fill(const Fill& fill, std::uint64_t seed) const;

  /// Stores these values, row by row, in an int32 matrix. Throws unless there is one an element.
  void assign(std::span<const int> values) const;

  /// A hash of every byte, guard bands included.
  [[nodiscard]] std::uint64_t checksum() const;

  /// Adds that hash to `*sum`, which lives where the operand does, without waiting.
  void add_checksum(std::uint64_t* sum, cudaStream_t stream) const;

  /// The offset from (0, 0) of the first element outside the matrix that is no longer poison.
  [[nodiscard]] std::optional<std::int64_t> first_stray_write() const;

 private:
  std::string_view name_;
  Allocation memory_;
  View view_;
};

/// Stores `source` in `target`, which may be laid out otherwise.
void copy_view(Place place, const View& source, const View& target);

}  // namespace ladder
