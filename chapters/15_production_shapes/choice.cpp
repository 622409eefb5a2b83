#include "choice.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <limits>
#include <map>
#include <set>

#include "chapters/23_tile_scheduling/search.hpp"
#include "common/core/device.hpp"
#include "common/tile/tensor_map.hpp"
#include "cost_model.hpp"

namespace ladder::production {
namespace {

namespace persistent = persistent_clusters;

/// The tuner tries this many of chapter 23's plans for each eight rows of a bucket.
constexpr std::size_t tiled_plans_to_tune = 8;

/// M is cut into groups only if each block keeps this many rows of A. With fewer, a group is not
/// worth another read of the weights.
constexpr int min_group_rows = 40;

/// With more rows than this, unaligned inputs are always repacked if there is room for that.
constexpr int max_rows_in_place = 128;

/// Adds chapter 14's candidates. Each kind of cluster and number of groups gets the smallest
/// `block_n` that still makes a single wave, if N allows one: a smaller one would start a second
/// wave, and a larger one would leave SMs idle.
void add_decode_plans(std::vector<Choice>& all, int m, int n, const tune::Machine& machine) {
  constexpr std::array<decode::Plan, 5> kinds{
      {{.splits = 1}, {.multicast = true}, {.splits = 2}, {.splits = 4}, {.splits = 8}}};
  for (decode::Plan plan : kinds) {
    for (const int groups : {1, 2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 48, 64}) {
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

/// Lists the plans of the three Hopper kernels. TMA must be able to read the inputs.
std::vector<Choice> hopper_plans(const Problem& problem) {
  std::vector<Choice> all;
  if (!problem.b_is_kn) {
    // Chapter 13 alone cannot store a C that TMA cannot write.
    if (problem.tma_writes_output) add_persistent_plans(all, bucket(problem.m));
    add_decode_plans(all, bucket(problem.m), problem.n, problem.machine);
    if (all.empty()) all.push_back({decode::Plan{decode::max_block_n, 1, true}});
  }
  const bool must_swap =
      problem.b_is_kn || !problem.tma_writes_output || problem.n % vector_size<fp16> != 0;
  for (const auto& plan : tile_scheduling::plans_that_fill_waves(
           {problem.m, problem.n, problem.k, must_swap, problem.machine})) {
    all.push_back({plan});
  }
  return all;
}

/// Lists the portable kernel's plans: each tile that suits M, without split-K, and with as many
/// splits as give each SM one, two or four blocks.
std::vector<Choice> portable_plans(const Problem& problem, bool aligned) {
  std::vector<Choice> all;
  for (int index = 0; index < std::ssize(portable::tiles); ++index) {
    const portable::Tile& tile = portable::tiles[index];
    if (!tile.general && (problem.b_is_kn || !aligned)) continue;
    if (tile.block_m > 16 && tile.block_m / 4 >= bucket(problem.m)) continue;
    const std::int64_t tiles =
        std::int64_t{ceil_div(bucket(problem.m), tile.block_m)} * ceil_div(problem.n, tile.block_n);
    int last = 0;
    for (const int blocks_per_sm : {0, 1, 2, 4}) {
      const auto fitting = static_cast<int>(blocks_per_sm * problem.machine.usable_sms(1) / tiles);
      const portable::Plan plan{index, std::max(std::min(fitting, problem.k / min_split_k), 1)};
      if (plan.splits > last && workspace_bytes(plan, problem.m, problem.n) <= max_partials_bytes)
        all.push_back({plan});
      last = plan.splits;
    }
  }
  return all;
}

/// Returns the kernel that takes this problem on any GPU from sm_75.
Fixed last_resort(const Problem& problem) {
  return problem.is_fp16 && !problem.b_is_kn ? Fixed::tensor_cores : Fixed::plain;
}

/// Returns what the choices are ranked by.
double cost(const Problem& problem, const Choice& choice) {
  return discount(problem, choice) * estimate_us({}, problem, choice);
}

/// Returns the candidates in the order of their costs.
std::multimap<double, Choice> ranked(const Problem& problem) {
  std::multimap<double, Choice> all;
  for (const Choice& choice : candidates(problem)) all.emplace(cost(problem, choice), choice);
  return all;
}

}  // namespace

Problem packed_problem(int m, int n, int k, bool b_is_kn, int architecture,
                       const tune::Machine& machine) {
  const Matrix<const bf16> a{nullptr, m, k, k};
  const auto b =
      b_is_kn ? Matrix<const bf16>{nullptr, k, n, n} : Matrix<const bf16>{nullptr, n, k, k};
  return {.m = m,
          .n = n,
          .k = k,
          .is_fp16 = false,
          .b_is_kn = b_is_kn,
          .repack_bytes = repack_bytes(a) + repack_bytes(b),
          .inputs_half_aligned = portable::rows_half_aligned(a) && portable::rows_half_aligned(b),
          .tma_writes_output = n % vector_size<bf16> == 0,
          .workspace_bytes = gemm_workspace_bound(m, n, k),
          .architecture = architecture,
          .machine = machine};
}

std::size_t workspace_bytes(const Problem& problem, const Choice& choice) {
  std::size_t bytes = choice.repack ? problem.repack_bytes : 0;
  if (const auto* plan = std::get_if<portable::Plan>(&choice.plan)) {
    bytes += workspace_bytes(*plan, problem.m, problem.n);
  } else if (const auto* tiled = std::get_if<tile_scheduling::Plan>(&choice.plan);
             tiled != nullptr && tiled->partials == tile_scheduling::Partials::workspace) {
    bytes +=
        tile_scheduling::Schedule(*tiled, problem.m, problem.n, problem.machine).workspace_bytes;
  }
  return bytes;
}

int bucket(int m) {
  const std::int64_t top = round_up(std::int64_t{m}, m <= 256 ? 8 : 32);
  return static_cast<int>(std::min<std::int64_t>(top, std::numeric_limits<int>::max()));
}

std::vector<Choice> candidates(const Problem& problem) {
  std::vector<Choice> all;
  const auto add = [&](const std::vector<Choice>& plans, bool repack) {
    for (Choice choice : plans) {
      choice.repack = repack;
      if (workspace_bytes(problem, choice) <= problem.workspace_bytes) all.push_back(choice);
    }
  };
  if (problem.architecture >= ampere && problem.m > 0 && problem.n > 0) {
    const bool unaligned = problem.repack_bytes > 0;
    add(problem.architecture == hopper ? hopper_plans(problem) : portable_plans(problem, true),
        unaligned);
    // Only the portable kernel can read unaligned rows where they are.
    if (unaligned && (all.empty() || problem.m <= max_rows_in_place)) {
      add(portable_plans(problem, problem.inputs_half_aligned), false);
    }
  }
  if (all.empty()) all.push_back({last_resort(problem)});
  return all;
}

Choice choose(const Problem& problem) {
  const std::vector<Choice> all = candidates(problem);
  std::vector<double> times(all.size());
  std::ranges::transform(all, times.begin(),
                         [&](const Choice& choice) { return cost(problem, choice); });
  return all[std::ranges::min_element(times) - times.begin()];
}

std::vector<Choice> choices_to_tune(const Problem& problem) {
  std::vector<Choice> all;
  std::set<std::string> names;
  const auto add = [&](const Choice& choice) {
    const bool fits = workspace_bytes(problem, choice) <= problem.workspace_bytes;
    if (fits && names.insert(name_of(choice)).second) all.push_back(choice);
  };
  // Chapter 23 has hundreds of plans, of which only the most promising are tried.
  const auto add_ranked = [&](const Problem& one) {
    std::size_t tiled = 0;
    for (const auto& [us, choice] : ranked(one)) {
      if (!std::holds_alternative<tile_scheduling::Plan>(choice.plan) ||
          ++tiled <= tiled_plans_to_tune)
        add(choice);
    }
  };
  add(choose(problem));

  // The first portable variant is the one that a GPU without Hopper's instructions would run.
  Problem elsewhere = problem;
  elsewhere.architecture = std::min(problem.architecture, ampere);
  add(choose(elsewhere));
  // Every M of a bucket gets the same list, so that a stored winner serves them all.
  const int top = bucket(problem.m);
  for (int below = 0; below < (top > 256 ? 32 : 8) && below < top; below += 8) {
    Problem one = problem;
    one.m = top - below;
    add_ranked(one);
  }
  add_ranked(elsewhere);

  // The runtime's count of large clusters is not a promise, so chapter 14's plans that leave a
  // tenth of the SMs to spare are tried too. Tuning caches may hold their names.
  Problem with_spare_sms = problem;
  auto& sms = with_spare_sms.machine.sms_by_cluster;
  sms[2] = std::min(sms[2], sms[0] * 9 / 10);
  sms[3] = std::min(sms[3], sms[0] * 9 / 10);
  for (const Choice& choice : candidates(with_spare_sms)) {
    if (std::holds_alternative<decode::Plan>(choice.plan)) add(choice);
  }

  if (problem.architecture >= ampere && !problem.b_is_kn) add({Fixed::async_copies});
  add({last_resort(problem)});
  return all;
}

std::string name_of(Fixed kernel) {
  constexpr std::array names{"portable async_copies", "portable tensor_cores", "portable plain"};
  return names[static_cast<std::size_t>(kernel)];
}

std::string name_of(const Choice& choice) {
  return std::visit([](const auto& plan) { return name_of(plan); }, choice.plan) +
         (choice.repack ? " repacked" : "");
}

}  // namespace ladder::production
