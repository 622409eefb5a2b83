/// @file
/// `wmma.load`, `wmma.mma` and `wmma.store`. PTX does not say which lane holds which element of a
/// fragment. Here, as on an H100 at 16×16×16, a fragment has the units of tensor_core.hpp.

#include "common/emulator/checks/races.hpp"
#include "common/emulator/checks/unwritten.hpp"
#include "common/emulator/counters/traffic.hpp"
#include "common/emulator/instructions/load_store.hpp"
#include "common/emulator/instructions/tensor_core.hpp"
#include "common/emulator/machine/report.hpp"

namespace ladder::emulator {
namespace {

/// A Fragment is A as M×K, B as N×K or an accumulator as M×N, and the matrix in memory that it is
/// loaded from or stored to.
struct Fragment {
  int rows;
  int cols;
  u32 element_bytes;
  int neighbours;   ///< How many elements of a unit each lane holds.
  bool transposed;  ///< In memory, its columns are contiguous.
  bool writes;
  Address address;
  Slot stride;
  std::vector<Slot> registers;

  /// Returns the place of each lane's elements. The warp makes a request for each unit if a lane's
  /// neighbours are neighbours in memory too, and otherwise one for each of them.
  std::vector<Places> access(Warp& warp, bool& doubtful) const {
    const u64 start = address.of(warp, 0);
    const u64 pitch = u64{warp[stride].get(0)} * element_bytes;
    if (start % 16 != 0 || pitch % 16 != 0) {
      fault(warp, 0,
            "misaligned: WMMA needs a matrix on 32 bytes, and rows a multiple of 16 bytes apart");
    }
    // A unit of 16-bit elements is square, so the hardware loads it whole and transposes it.
    const bool turned = transposed && element_bytes == 2;
    const int together = transposed && !turned ? 1 : neighbours;
    const Access request{together * element_bytes, writes, "WMMA", together * element_bytes,
                         address.array};
    const bool is_ldmatrix = !writes && element_bytes == 2 && in_window(shared_window, start);
    const int down = rows / unit_rows;
    std::vector<Places> elements(rows * cols / warp_size);
    for (int first = 0; first < std::ssize(elements); first += together) {
      const int top = first / neighbours % down * unit_rows;
      const int left = first / neighbours / down * 4 * neighbours;
      PerLane<u64> addresses;
      for (int lane = 0; lane < warp_size; ++lane) {
        const int along = lane % 4 * neighbours + first % neighbours;
        const u64 row = top + (turned ? along : lane / 4);
        const u64 col = left + (turned ? lane / 4 : along);
        addresses[lane] = start + (transposed ? col * pitch + row * element_bytes
                                              : row * pitch + col * element_bytes);
      }
      const Places places = locate(warp, all_lanes, addresses, request);
      count_request(warp, all_lanes, places, request.bytes, writes);
      // From shared memory, one `ldmatrix` loads four units of 16-bit elements.
      if (Counts* counts = warp.counts();
          counts != nullptr && is_ldmatrix && first / together % 4 != 0) {
        --counts->shared_loads.requests;
      }
      if (!writes) doubtful |= note_reads(warp, all_lanes, places, request.bytes, 0) != 0;
      for (int lane = 0; lane < warp_size; ++lane) {
        for (int i = 0; i < together; ++i) {
          const Place& place = places[turned ? (lane % 4 * 2 + i) * 4 + lane / 8 : lane];
          elements[first + i][lane] = {place.region,
                                       place.offset + (turned ? lane / 4 % 2 : i) * element_bytes};
        }
      }
    }
    return elements;
  }

  /// An fp16 operand has more registers than elements. The spare ones repeat the others.
  void operator()(Warp& warp, Mask /*lanes*/) const {
    synchronise_lanes(warp, all_lanes);
    bool doubtful = false;
    const std::vector<Places> elements = access(warp, doubtful);
    Frame& frame = *warp.here.frame;
    for (std::size_t i = 0; i < registers.size() * sizeof(u32) / element_bytes; ++i) {
      const Slot slot = registers[i * element_bytes / sizeof(u32)];
      for (int lane = 0; lane < warp_size; ++lane) {
        const Place& place = elements[i % elements.size()][lane];
        std::byte* held =
            reinterpret_cast<std::byte*>(&warp[slot].low[lane]) + i * element_bytes % sizeof(u32);
        if (writes) {
          store_bytes(warp, lane, place, held, element_bytes);
          store_taint(warp, place, element_bytes, origin_of(frame, slot, lane));
        } else {
          std::memcpy(held, place.data(), element_bytes);
        }
        if (const u32 origin = doubtful ? origin_at(warp, lane, place, element_bytes) : 0)
          set_origin(frame, slot, lane, origin);
      }
    }
    synchronise_lanes(warp, all_lanes);
  }
};

Action move_fragment(Decoder& d, int m, int n, int k, bool writes) {
  const std::string_view role = d.choose({"a", "b", "c", "d"});
  const bool operand = role == "a" || role == "b";
  const bool column_major = d.choose({"row", "col"}) == "col";
  const u32 bytes = d.type().bytes();
  const int rows = role == "b" ? n : m;
  const int cols = operand ? k : n;
  require(bytes <= sizeof(u32));
  const bool transposed = column_major != (role == "b");
  Fragment fragment{
      rows,
      cols,
      bytes,
      operand ? int(sizeof(u32) / bytes) : 2,
      transposed,
      writes,
      d.address(writes ? 0 : 1, d.space()),
      d.operand_count() > 2 ? d.steering(d.operand(2)) : d.constant(transposed ? rows : cols),
      writes ? d.sources(1) : d.targets(0)};
  require(cols % (4 * fragment.neighbours) == 0 &&
          fragment.registers.size() * sizeof(u32) * warp_size >= u64{bytes} * rows * cols);
  return fragment;
}

/// The layouts of A and B were settled by their loads. Two types mean fp16 operands.
Action multiply_fragments(Decoder& d, int m, int n, int k) {
  d.ignore({"row", "row", "col", "col"});
  Product product;
  product.d_type = d.type();
  product.c_type = d.type();
  product.a_type = product.b_type = *find_type("f16");
  if (product.c_type.name != "f16" && product.c_type.name != "f32") {
    product.a_type = product.c_type;
    product.b_type = d.type();
    product.c_type = d.type();
  }
  product.d = d.targets(0);
  product.c = d.sources(3, product.c_type);
  product.check(d, m, n, k);
  return [=, a = d.sources(1), b = d.sources(2)](Warp& warp, Mask) {
    Frame& frame = *warp.here.frame;
    product.run(frame, gather_rows(frame, a, m), gather_rows(frame, b, n));
  };
}

}  // namespace

Action decode_wmma(Decoder& d) {
  if (d.opcode != "wmma") return {};
  d.ignore({"sync", "aligned"});
  d.instruction.whole_warp = true;
  const std::string_view name = d.choose({"load", "store", "mma"});
  const auto [m, n, k] = take_shape(d);
  return name == "mma" ? multiply_fragments(d, m, n, k)
                       : move_fragment(d, m, n, k, name == "store");
}

}  // namespace ladder::emulator
