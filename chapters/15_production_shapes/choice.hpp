/// @file
/// Which kernel runs a call, and with which plan. All of this is arithmetic on the host.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "chapters/13_persistent_clusters/plan.hpp"
#include "chapters/14_decode/plan.hpp"

namespace ladder::production {

/// The kernels that take any alignment, and need no Hopper.
enum class Portable : std::uint8_t {
  async_copies,  ///< Chapter 10, from sm_80.
  tensor_cores,  ///< Chapter 08, for fp16.
  plain,         ///< For bf16.
};

/// A struct of its own, so that `name_of` and `run` are found for it in this namespace.
struct Choice {
  std::variant<Portable, decode::Plan, persistent_clusters::Plan> plan;
};

/// All that the choice depends on.
struct Problem {
  int m;
  int n;
  int k;
  bool is_fp16;
  bool tma_reads_inputs;
  bool tma_writes_output;
  int architecture;
  int sm_count;

  bool operator==(const Problem&) const = default;
};

/// The largest M that has the same candidates as this one, and shares its tuning result.
int bucket(int m);

/// The plans that are worth estimating, then the portable kernels from fastest to slowest.
std::vector<Choice> candidates(const Problem& problem);

/// The candidate that the cost model expects to be fastest.
Choice choose(const Problem& problem);

std::string name_of(const Choice& choice);

}  // namespace ladder::production
