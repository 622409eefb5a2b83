#include "cost_model.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/tune/cost_terms.hpp"
#include "workload.hpp"

namespace ladder::production {
namespace {

constexpr double element_bytes = 2;

/// Returns how many times an operand's bytes are served. Readers that ask for a row at about the
/// same time are often answered as one, so the copies grow with the readers at first, but never
/// pass `limit`. Each reader after the first counts as `share` of one.
double copies(const Reads& reads, double limit, double share = 1) {
  const double readers = 1 + (reads.together - 1) * share;
  return reads.readers / reads.together * readers * limit / (limit + readers - 1);
}

/// Returns the bytes that L2 serves. If the blocks are `in_order`, a row goes once to each GPC that
/// needs it, and each further reader there counts as a share of one. Such neighbours drift apart in
/// a long mainloop, and are then answered as one less often.
double l2_bytes(const Coefficients& fitted, const Workload& work, bool in_order) {
  constexpr double usual_k_tiles = 64;
  const auto bytes = [&](const Reads& reads) {
    if (!in_order) return reads.bytes * copies(reads, fitted.l2_copies);
    const double gpcs = reads.readers / reads.neighbours;
    return reads.bytes * gpcs * (1 + (reads.neighbours - 1) * fitted.l2_neighbours);
  };
  const double drift =
      in_order ? std::pow(work.waves * work.k_tiles / usual_k_tiles, fitted.l2_drift) : 1;
  return (bytes(work.near) + bytes(work.far)) * drift;
}

/// Returns how many times faster than an H100's the memory is, or 1 if it is no faster.
double speed_up(const tune::Machine& machine) {
  return std::max(machine.memory_bytes_per_ns / tune::h100_memory_bytes_per_ns, 1.0);
}

/// Returns L2's rate, which no attribute of the device gives. It grows with the memory's.
double l2_bytes_per_ns(const Coefficients& fitted, const tune::Machine& machine) {
  return fitted.l2_bytes_per_ns * std::pow(speed_up(machine), fitted.l2_growth);
}

/// Returns the rate that a kernel gets from memory, if the share `busy` of the SMs ask for it. A
/// faster memory is harder to keep busy, above all for fewer SMs, or for blocks that must wait for
/// each other before they load.
double memory_bytes_per_ns(const Coefficients& fitted, const tune::Machine& machine, double busy,
                           bool multicasts) {
  const double shortfall = fitted.shortfall + fitted.idle_shortfall * (1 - busy) +
                           (multicasts ? fitted.multicast_shortfall : 0);
  return fitted.memory_share * machine.memory_bytes_per_ns / std::pow(speed_up(machine), shortfall);
}

/// Combines three times as their 8-norm, which stays closer to the largest than the 4-norm does.
double eight_norm(double a, double b, double c) {
  return std::sqrt(tune::four_norm(a * a, b * b, c * c));
}

/// Estimates a K tile's time. The slowest of four things sets it: the wgmmas, the arrival of the
/// bytes, their latency spread over the stages, and the loop itself.
double k_tile_ns(const Coefficients& fitted, const Problem& problem, const Workload& work) {
  const double multiply =
      tune::multiply_ns(fitted.wgmma_ns / problem.machine.tensor_share, work.block_m, work.block_n);
  const double wait = fitted.latency_ns / (work.stages - 1);
  return eight_norm(multiply, work.arrive_ns, eight_norm(wait, work.loop_ns, 0));
}

/// Estimates a Hopper kernel's time. `repacked` says whether it follows the repacking kernel.
double hopper_ns(const Coefficients& fitted, const Problem& problem, const Workload& work,
                 bool repacked) {
  const tune::Machine& machine = problem.machine;
  const double clock = machine.clock_ghz / tune::h100_clock_ghz;
  const double busy = work.blocks / work.waves / machine.usable_sms(1);
  const double drift = work.clustered ? 0 : fitted.drift * (1 - 1 / work.waves);
  const double mainloops =
      work.waves * work.k_tiles * work.k_tile_share * k_tile_ns(fitted, problem, work);
  const double sm =
      (mainloops + (work.waves - 1) * work.next_wave_ns) * (1 + fitted.droop * busy) * (1 + drift);

  // Without clusters, consecutive blocks are neighbours on the chip. But a kernel that starts while
  // the repacking ends gets its SMs in no such order.
  const bool in_order = !work.clustered && !repacked;
  const double share = in_order ? fitted.memory_neighbours : 1;
  const double bytes = work.near.bytes * copies(work.near, fitted.memory_copies, share) +
                       work.far.bytes * copies(work.far, fitted.memory_copies) +
                       element_bytes * problem.m * problem.n * fitted.output_share;
  const double memory = bytes / memory_bytes_per_ns(fitted, machine, busy, work.multicasts);
  const double exposed = memory * fitted.exposed_memory;
  const double l2 = l2_bytes(fitted, work, in_order) / l2_bytes_per_ns(fitted, machine);
  const double fixed = work.fixed_ns + (work.multicasts ? fitted.multicast_ns : 0);
  return fixed + exposed + eight_norm(sm / clock, memory - exposed, l2 / clock);
}

/// Estimates the portable kernel's time.
double plan_ns(const Coefficients& fitted, const Problem& problem, const portable::Plan& plan,
               bool repacked) {
  const portable::Tile& tile = portable::tiles.at(plan.tile);
  const int splits = plan.splits;
  const tune::Machine& machine = problem.machine;
  const double clock = machine.clock_ghz / tune::h100_clock_ghz;
  const double blocks =
      1.0 * ceil_div(problem.m, tile.block_m) * ceil_div(problem.n, tile.block_n) * splits;
  const double k_tiles = ceil_div(ceil_div(problem.k, tile.block_k), splits);
  const double stage_elements = 1.0 * (tile.block_m + tile.block_n) * tile.block_k;
  const double room =
      std::floor(machine.shared_bytes / (stage_elements * element_bytes * tile.stages));
  const double sm_blocks = std::ceil(blocks / machine.usable_sms(1));
  const double waves = std::ceil(sm_blocks / std::clamp<double>(room, 1, tile.blocks_per_sm()));

  // On an H100, mma.sync reaches only this share of the tensor cores' speed.
  constexpr double mma_share = 0.62;
  const bool aligned = repacked || problem.repack_bytes == 0;
  const bool shifted = !aligned && !problem.inputs_half_aligned;
  const double multiply_adds = 1.0 * tile.block_m * tile.block_n * tile.block_k;
  const double multiply =
      multiply_adds * fitted.mma_ns / std::min(1.0, machine.tensor_share / mma_share);
  const double move =
      stage_elements * (fitted.copy_ns + (aligned || shifted ? 0 : fitted.half_copy_ns)) +
      multiply_adds * (1.0 / tile.warp_m + 1.0 / tile.warp_n) *
          (fitted.fragment_ns + (shifted ? fitted.shifted_fragment_ns : 0));
  // Blocks that share an SM add up their work, but wait at the same time.
  const double work = sm_blocks * (multiply + move) + waves * fitted.step_ns * 256 / tile.threads();
  const double wait = waves * fitted.portable_latency_ns / (tile.stages - 1);
  const double sm = k_tiles * tune::four_norm(work / clock, wait, 0);

  const double m = problem.m;
  const double memory = element_bytes * ((m + problem.n) * problem.k + m * problem.n) /
                        (fitted.portable_memory_share * machine.memory_bytes_per_ns);
  const double l2_bytes = blocks * k_tiles * tile.block_k * element_bytes *
                          (std::min<double>(m, tile.block_m) + tile.block_n);
  const double l2 =
      l2_bytes / (fitted.portable_l2_bytes_per_ns * clock) * tune::h100_sms / machine.usable_sms(1);
  const double epilogue =
      sm_blocks * tile.block_m * tile.block_n * tile.warps_k * fitted.portable_store_ns;
  const double split =
      splits > 1 ? fitted.portable_split_ns + m * problem.n * splits * fitted.portable_partial_ns
                 : 0;
  return fitted.portable_launch_ns + tune::four_norm(sm, memory, l2) + epilogue / clock + split;
}

template <typename Plan>
double plan_ns(const Coefficients& fitted, const Problem& problem, const Plan& plan,
               bool repacked) {
  return hopper_ns(fitted, problem, workload(fitted, problem, plan), repacked);
}

double plan_ns(const Coefficients& /*fitted*/, const Problem& /*problem*/, Fixed /*kernel*/,
               bool /*repacked*/) {
  return std::numeric_limits<double>::infinity();
}

}  // namespace

double estimate_us(const Coefficients& fitted, const Problem& problem, const Choice& choice) {
  double ns = std::visit(
      [&](const auto& plan) { return plan_ns(fitted, problem, plan, choice.repack); }, choice.plan);
  if (choice.repack) {
    ns += fitted.repack_launch_ns + static_cast<double>(problem.repack_bytes) /
                                        (fitted.repack_share * problem.machine.memory_bytes_per_ns);
  }
  return ns / 1000;
}

double discount(const Problem& problem, const Choice& choice) {
  const auto* plan = std::get_if<decode::Plan>(&choice.plan);
  if (plan == nullptr) return 1;
  const decode::Geometry geometry(*plan, problem.m);
  const int clusters = problem.machine.usable_sms(plan->cluster()) / plan->cluster();
  const bool one_pass = geometry.groups == 1 && ceil_div(problem.n, plan->block_n) <= clusters;
  if (!one_pass || geometry.consumers > 2) return 1;
  constexpr double head_start_us = 0.4;
  constexpr double least_share = 0.0075;
  constexpr double largest_share = 0.025;
  return 1 -
         std::clamp(head_start_us / estimate_us({}, problem, choice), least_share, largest_share);
}

}  // namespace ladder::production
