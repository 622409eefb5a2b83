#include "common/harness/check/compare_elements.hpp"

#include <cmath>

#include "common/harness/check/failure_map.hpp"
#include "common/harness/data/parallel.cuh"

namespace ladder {
namespace {

/// Each comparison here is true for a right element, so a NaN, which fails them all, counts as
/// wrong.
__host__ __device__ Fault judge(const View& got, float expected, Position at, Tolerance tolerance) {
  if (got.poisoned(at.row * got.stride + at.col)) return Fault::unwritten;
  const float value = got.get(at);
  if (std::isnan(value)) return std::isnan(expected) ? Fault::none : Fault::nan;
  if (value == round_to(got.type, expected)) return Fault::none;
  const double allowed = tolerance.absolute + tolerance.relative * fabs(double{expected});
  return fabs(double{value} - expected) <= allowed ? Fault::none : Fault::off;
}

}  // namespace

void Comparison::merge(const Comparison& other) {
  unwritten += other.unwritten;
  nan += other.nan;
  off += other.off;
  squared_error += other.squared_error;
  squared_expected += other.squared_expected;
  if (other.first_bad < first_bad) {
    first_bad = other.first_bad;
    first_got = other.first_got;
    first_expected = other.first_expected;
  }
}

double Comparison::relative_error() const {
  return squared_error == 0 ? 0 : std::sqrt(squared_error / squared_expected);
}

Comparison compare_elements(Place place, const View& got, const View& expected,
                            Tolerance tolerance) {
  return reduce<Comparison>(place, got.count(),
                            [=] __host__ __device__(Comparison & total, std::int64_t i) {
                              const Position at = got.position(i);
                              const float want = expected.get(at);
                              const Fault fault = judge(got, want, at, tolerance);
                              if (fault != Fault::none || !std::isnan(want)) {
                                const double error = double{got.get(at)} - want;
                                total.squared_error += error * error;
                                total.squared_expected += double{want} * want;
                              }
                              if (fault == Fault::none) return;
                              ++(fault == Fault::unwritten ? total.unwritten
                                 : fault == Fault::nan     ? total.nan
                                                           : total.off);
                              if (i < total.first_bad) {
                                total.first_bad = i;
                                total.first_got = got.get(at);
                                total.first_expected = want;
                              }
                            });
}

std::string explain_failure(Place place, const View& got, const View& expected, Tolerance tolerance,
                            int tile_m, int tile_n) {
  const FailureMap map(got, tile_m, tile_n);
  const Allocation memory(place, map.counter_count() * sizeof(std::uint64_t));
  memory.fill(0);
  auto* counters = memory.data<std::uint64_t>();
  for_each(place, got.count(), [=] __host__ __device__(std::int64_t i) {
    const Position at = got.position(i);
    const Fault fault = judge(got, expected.get(at), at, tolerance);
    if (fault != Fault::none) accumulate(counters[map.counter(at, fault)], 1);
  });
  return summarize(got, compare_elements(place, got, expected, tolerance), tolerance) +
         map.draw(memory.download<std::uint64_t>());
}

}  // namespace ladder
