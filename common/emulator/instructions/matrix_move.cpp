/// @file
/// `ldmatrix` and `stmatrix` move one, two or four 8×8 matrices of 16-bit elements between shared
/// memory and a warp's registers. Lane `8i + r` gives the address of row `r` of matrix `i`.
/// Register `i` of a lane holds two neighbours from row `lane / 4` of that matrix, or of its
/// transpose.

#include "common/emulator/checks/races.hpp"
#include "common/emulator/checks/unwritten.hpp"
#include "common/emulator/counters/traffic.hpp"
#include "common/emulator/instructions/load_store.hpp"

namespace ladder::emulator {
namespace {

constexpr int side = 8;
constexpr u32 half_bytes = 2;

/// A matrix, row by row. That is also the order in which a register's 32 lanes hold it.
using Elements = std::array<std::uint16_t, side * side>;

constexpr int mirrored(int element) { return element % side * side + element / side; }

Elements transpose(const Elements& matrix) {
  Elements result;
  for (int i = 0; i < side * side; ++i) result[i] = matrix[mirrored(i)];
  return result;
}

struct MatrixMove {
  Address address;
  std::vector<Slot> registers;
  bool transposed;

  [[nodiscard]] Mask row_lanes() const { return low_bits(side * registers.size()); }

  Places rows(Warp& warp, bool writes) const {
    const Access access{side * half_bytes, writes, writes ? "stmatrix" : "ldmatrix"};
    locate_shared(warp, 0, address.of(warp, 0), access);
    const Places places = locate(warp, row_lanes(), address, access);
    count_matrix_request(warp, row_lanes(), places, writes);
    synchronise_lanes(warp, all_lanes);
    return places;
  }

  [[nodiscard]] Place element(const Places& rows, std::size_t matrix, int lane, int half) const {
    const int at = transposed ? mirrored(2 * lane + half) : 2 * lane + half;
    const Place& row = rows[matrix * side + at / side];
    return {row.region, row.offset + at % side * half_bytes};
  }

  void load(Warp& warp) const {
    const Places places = rows(warp, false);
    const bool doubtful = note_reads(warp, row_lanes(), places, side * half_bytes, 0) != 0;
    for (std::size_t i = 0; i < registers.size(); ++i) {
      Elements matrix;
      for (int row = 0; row < side; ++row)
        std::memcpy(&matrix[row * side], places[i * side + row].data(), side * half_bytes);
      warp[registers[i]].low = std::bit_cast<PerLane<u32>>(transposed ? transpose(matrix) : matrix);
      for (const int lane : each(doubtful ? all_lanes : 0)) {
        const auto origin = [&](int half) {
          return origin_at(warp, lane, element(places, i, lane, half), half_bytes);
        };
        set_origin(*warp.here.frame, registers[i], lane, std::max(origin(0), origin(1)));
      }
    }
    synchronise_lanes(warp, all_lanes);
  }

  void store(Warp& warp) const {
    const Places places = rows(warp, true);
    for (std::size_t i = 0; i < registers.size(); ++i) {
      const auto held = std::bit_cast<Elements>(warp[registers[i]].low);
      const Elements matrix = transposed ? transpose(held) : held;
      for (int row = 0; row < side; ++row) {
        store_bytes(warp, i * side + row, places[i * side + row], &matrix[row * side],
                    side * half_bytes);
      }
      for (int lane = 0; lane < warp_size; ++lane) {
        const u32 origin = origin_of(*warp.here.frame, registers[i], lane);
        for (const int half : {0, 1})
          store_taint(warp, element(places, i, lane, half), half_bytes, origin);
      }
    }
  }
};

/// `movmatrix` transposes one such matrix, from registers to registers.
Action transpose_matrix(Decoder& d) {
  return [from = d.source(1), to = d.target(0)](Warp& warp, Mask) {
    warp[to].low = std::bit_cast<PerLane<u32>>(transpose(std::bit_cast<Elements>(warp[from].low)));
  };
}

}  // namespace

Action decode_matrix_move(Decoder& d) {
  if (!d.is({"ldmatrix", "stmatrix", "movmatrix"})) return {};
  require(d.has("m8n8") && d.has("b16"));
  d.ignore({"sync", "aligned"});
  d.instruction.whole_warp = true;
  const bool transposed = d.has("trans");
  if (d.opcode == "movmatrix") return transpose_matrix(d);
  const bool loads = d.opcode == "ldmatrix";
  const MatrixMove move{d.address(loads ? 1 : 0, d.space()), loads ? d.targets(0) : d.sources(1),
                        transposed};
  const std::string_view count = d.choose({"x1", "x2", "x4"});
  require(!count.empty() && std::cmp_equal(move.registers.size(), count[1] - '0'));
  return [move, loads](Warp& warp, Mask) { loads ? move.load(warp) : move.store(warp); };
}

}  // namespace ladder::emulator
