#include "choice.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <set>

#include "common/core/device.hpp"
#include "cost_model.hpp"

namespace ladder::production {
namespace {

namespace persistent = persistent_clusters;

constexpr int ampere = 80;

/// M is cut into groups only if each block keeps this many rows of A. With fewer, a group is not
/// worth another read of the weights.
constexpr int min_group_rows = 40;

/// Adds chapter 14's candidates. Each kind of cluster and number of groups gets the smallest
/// `block_n` that still makes a single wave, if N allows one: a smaller one would start a second
/// wave, and a larger one would leave SMs idle.
void add_decode_plans(std::vector<Choice>& all, int m, int n, const tune::Machine& machine) {
  constexpr std::array<decode::Plan, 5> kinds{
      {{.splits = 1}, {.multicast = true}, {.splits = 2}, {.splits = 4}, {.splits = 8}}};
  for (decode::Plan plan : kinds) {
    for (const int groups : {1, 2, 3, 4, 5, 6, 8, 12}) {
      const int clusters = machine.usable_sms(plan.cluster()) / plan.cluster() / groups;
      if (clusters == 0 || (groups > 1 && m < min_group_rows * groups * (plan.multicast ? 2 : 1))) {
        break;
      }
      const int waves = ceil_div(n, clusters * decode::max_block_n);
      if (waves > 1 && (plan.splits > 1 || groups > 1)) break;
      plan.groups = groups;
      plan.block_n = decode::block_n_for(n, clusters, waves);
      // A wide strip leaves registers for fewer rows of A. If M does not fit, narrow the strips by
      // taking one more wave.
      if (decode::Geometry(plan, m).groups > groups && plan.block_n > decode::max_block_n / 2) {
        plan.block_n = decode::block_n_for(n, clusters, waves + 1);
      }
      if (decode::Geometry(plan, m).groups == groups) all.push_back({plan});
    }
  }
}

/// Adds chapter 13's candidates. Of the values of `block_n` that cut M into the same number of
/// tiles, only the smallest can be best. An M that fits one tile is never cut in two: at such sizes
/// a second read of the weights costs too much.
void add_persistent_plans(std::vector<Choice>& all, int m) {
  if (m > persistent::block_m) all.push_back({persistent::Plan{}});
  int tiles = 0;
  for (int block_n = persistent::min_block_n; block_n <= persistent::max_block_n && tiles != 1;
       block_n += persistent::block_n_step) {
    if (block_n < m && m <= persistent::max_block_n) continue;
    if (ceil_div(m, block_n) != tiles) all.push_back({persistent::Plan{block_n, true}});
    tiles = ceil_div(m, block_n);
  }
}

/// Estimates a candidate's time. A portable kernel gets infinity, so that any Hopper plan beats it.
double estimate_us(const Problem& problem, const Choice& choice) {
  if (const auto* plan = std::get_if<decode::Plan>(&choice.plan)) {
    return estimate_us(problem, workload(problem, *plan));
  }
  if (const auto* plan = std::get_if<persistent::Plan>(&choice.plan)) {
    return estimate_us(problem, workload(problem, *plan));
  }
  return std::numeric_limits<double>::infinity();
}

}  // namespace

int bucket(int m) {
  const std::int64_t top = round_up(std::int64_t{m}, m <= 256 ? 8 : 32);
  return static_cast<int>(std::min<std::int64_t>(top, std::numeric_limits<int>::max()));
}

std::vector<Choice> candidates(const Problem& problem) {
  std::vector<Choice> all;
  const bool empty = problem.m <= 0 || problem.n <= 0;
  if (problem.architecture == hopper && problem.tma_reads_inputs && !empty) {
    // Chapter 14 stores with ordinary instructions, so it alone takes a C that TMA cannot write.
    if (problem.tma_writes_output) add_persistent_plans(all, bucket(problem.m));
    add_decode_plans(all, bucket(problem.m), problem.n, problem.machine);
    if (all.empty()) all.push_back({decode::Plan{decode::max_block_n, 1, true}});
  }
  if (problem.architecture >= ampere) all.push_back({Portable::async_copies});
  all.push_back({problem.is_fp16 ? Portable::tensor_cores : Portable::plain});
  return all;
}

Choice choose(const Problem& problem) {
  const std::vector<Choice> all = candidates(problem);
  std::vector<double> times(all.size());
  std::ranges::transform(all, times.begin(),
                         [&](const Choice& choice) { return estimate_us(problem, choice); });
  return all[std::ranges::min_element(times) - times.begin()];
}

std::vector<Choice> choices_to_tune(const Problem& problem) {
  // The runtime's count of large clusters is not a promise, so plans that leave a tenth of the SMs
  // to spare are tried too. Tuning caches may hold their names.
  Problem with_spare_sms = problem;
  auto& sms = with_spare_sms.machine.sms_by_cluster;
  sms[2] = std::min(sms[2], sms[0] * 9 / 10);
  sms[3] = std::min(sms[3], sms[0] * 9 / 10);

  std::vector<Choice> all{choose(problem)};
  std::set<std::string> names{name_of(all.front())};
  for (const Problem& one : {problem, with_spare_sms}) {
    for (const Choice& choice : candidates(one)) {
      if (names.insert(name_of(choice)).second) all.push_back(choice);
    }
  }
  return all;
}

std::string name_of(const Choice& choice) {
  if (const auto* plan = std::get_if<decode::Plan>(&choice.plan)) return name_of(*plan);
  if (const auto* plan = std::get_if<persistent::Plan>(&choice.plan)) return name_of(*plan);
  constexpr std::array names{"portable async_copies", "portable tensor_cores", "portable plain"};
  return names[static_cast<std::size_t>(std::get<Portable>(choice.plan))];
}

}  // namespace ladder::production
