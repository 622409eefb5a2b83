#include "common/harness/data/operand.hpp"

#include <cmath>
#include <limits>
#include <numbers>
#include <string>

#include "common/harness/data/parallel.cuh"

namespace ladder {
namespace {

constexpr int guard_bytes = 4096;

/// Returns the view of an operand as it is stored, without its address.
View stored_as(const OperandSpec& spec, const Layout& layout) {
  const int rows = layout.transposed ? spec.cols : spec.rows;
  const int cols = layout.transposed ? spec.rows : spec.cols;
  const int multiple =
      layout.align_rows || spec.aligned_rows ? vector_bytes / size_of(spec.type) : 1;
  return {nullptr, spec.type, rows + layout.extra_rows, cols,
          round_up(std::int64_t{cols}, multiple) + layout.gap};
}

/// SplitMix64's output function: every bit of the result depends on every bit of `x`.
__host__ __device__ std::uint64_t mix(std::uint64_t x) {
  x += 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

/// The Box-Muller transform of two 24-bit fields.
__host__ __device__ float normal(std::uint64_t bits) {
  const float radius = static_cast<float>((bits >> 40) + 1) * 0x1p-24F;
  const float turn = static_cast<float>(bits & 0xffffff) * 0x1p-24F;
  return sqrtf(-2 * logf(radius)) * cosf(2 * std::numbers::pi_v<float> * turn);
}

__host__ __device__ float value_at(const Fill& fill, std::int64_t index, int row,
                                   std::uint64_t bits) {
  if (fill.kind == Fill::Kind::corner) return index == 0 ? fill.value : 0;
  if (fill.kind == Fill::Kind::counting) return static_cast<float>(index + 1);
  if (fill.kind == Fill::Kind::normal) return normal(bits);
  if (fill.kind == Fill::Kind::integers) return static_cast<float>(bits % 5) - 2;
  return fill.kind == Fill::Kind::constant || row == 0 ? fill.value : NAN;
}

struct Earliest {
  static constexpr std::int64_t none = std::numeric_limits<std::int64_t>::max();
  std::int64_t offset = none;

  __host__ __device__ void merge(const Earliest& other) { offset = min(offset, other.offset); }
};

}  // namespace

double Operand::bytes_needed(const OperandSpec& spec, const Layout& layout) {
  const View view = stored_as(spec, layout);
  const double above_last = std::max(view.rows - 1, 0) * double(view.stride);
  const double elements = view.rows == 0 ? 0 : layout.offset + above_last + view.cols;
  const double blocks = std::ceil(elements * size_of(spec.type) / allocation_alignment);
  return blocks * allocation_alignment + 2 * guard_bytes;
}

Operand::Operand(Place place, const OperandSpec& spec, const Layout& layout)
    : name_(spec.name),
      memory_(place, static_cast<std::size_t>(bytes_needed(spec, layout))),
      view_(stored_as(spec, layout)) {
  view_.data = memory_.data() + guard_bytes + std::int64_t{layout.offset} * size_of(spec.type);
  poison();
}

void Operand::fill(const Fill& fill, std::uint64_t seed) const {
  const View view = view_;
  const std::uint64_t sequence = mix(seed);
  for_each(memory_.place(), view.count(), [=] __host__ __device__(std::int64_t i) {
    const Position at = view.position(i);
    if (fill.kind == Fill::Kind::codes) {
      view.as<std::uint8_t>()(at.row, at.col) = static_cast<std::uint8_t>(i);
    } else {
      view.set(at, value_at(fill, i, at.row, mix(sequence + i)));
    }
  });
}

void Operand::assign(std::span<const int> values) const {
  if (view_.type != ElementType::int32 || std::ssize(values) != view_.count()) {
    throw Error(Exit::wrong, std::string(name_) + " has " + std::to_string(view_.count()) +
                                 " elements, and its case or job lists " +
                                 std::to_string(values.size()) + " indices");
  }
  const Allocation packed(memory_.place(), values.size_bytes());
  transfer(packed.place(), values.data(), packed.data(), packed.size());
  const View view = view_;
  const int* source = packed.data<int>();
  for_each(packed.place(), view.count(), [=] __host__ __device__(std::int64_t i) {
    const Position at = view.position(i);
    view.as<int>()(at.row, at.col) = source[i];
  });
  synchronize(packed.place());
}

void Operand::add_checksum(std::uint64_t* sum, cudaStream_t stream) const {
  const auto* words = memory_.data<std::uint64_t>();
  const auto count = static_cast<std::int64_t>(memory_.size() / sizeof *words);
  const std::int64_t workers = worker_count(memory_.place(), count);
  const auto hash_share = [=] __host__ __device__(std::int64_t worker) {
    std::uint64_t hash = 0;
    for (std::int64_t i = worker; i < count; i += workers) hash += mix(words[i] ^ mix(i));
    accumulate(*sum, hash);
  };
  for_each(memory_.place(), workers, hash_share, stream);
}

std::uint64_t Operand::checksum() const {
  const Allocation sum(memory_.place(), sizeof(std::uint64_t));
  sum.fill(0);
  add_checksum(sum.data<std::uint64_t>(), nullptr);
  return sum.download<std::uint64_t>().front();
}

std::optional<std::int64_t> Operand::first_stray_write() const {
  const View view = view_;
  const std::int64_t first =
      (memory_.data() - static_cast<std::byte*>(view.data)) / size_of(view.type);
  const auto count = static_cast<std::int64_t>(memory_.size() / size_of(view.type));
  const auto stray = reduce<Earliest>(
      memory_.place(), count, [=] __host__ __device__(Earliest & found, std::int64_t i) {
        const std::int64_t offset = first + i;
        if (view.poisoned(offset)) return;
        const bool inside = offset >= 0 && view.count() > 0 && offset / view.stride < view.rows &&
                            offset % view.stride < view.cols;
        if (!inside) found.merge({offset});
      });
  if (stray.offset == Earliest::none) return std::nullopt;
  return stray.offset;
}

void copy_view(Place place, const View& source, const View& target) {
  for_each(place, target.count(), [=] __host__ __device__(std::int64_t index) {
    target.set(target.position(index), source.get(target.position(index)));
  });
}

}  // namespace ladder
