/// @file
/// The choice of a kernel and a plan for each call. All of it is arithmetic on the host.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "chapters/13_persistent_clusters/plan.hpp"
#include "chapters/14_decode/plan.hpp"
#include "common/tune/machine.hpp"

namespace ladder::production {

/// The kernels that take any alignment, and need no Hopper.
enum class Portable : std::uint8_t {
  async_copies,  ///< Chapter 10, from sm_80.
  tensor_cores,  ///< Chapter 08, for fp16.
  plain,         ///< This chapter's `plain_gemm`, for bf16.
};

/// A kernel and its plan. The variant is wrapped in a struct so that argument-dependent lookup
/// finds this namespace's `name_of` and `run` for it.
struct Choice {
  std::variant<Portable, decode::Plan, persistent_clusters::Plan> plan;
};

/// Everything that the choice depends on: the call's shape, type and alignment, and the GPU.
struct Problem {
  int m;
  int n;
  int k;
  bool is_fp16;
  bool tma_reads_inputs;
  bool tma_writes_output;
  int architecture;
  tune::Machine machine;

  bool operator==(const Problem&) const = default;
};

/// Rounds M up to the top of its bucket. All values of M in a bucket have the same candidates, and
/// share one tuning result.
int bucket(int m);

/// Lists the Hopper plans that are worth estimating, then the portable kernels, fastest first.
std::vector<Choice> candidates(const Problem& problem);

/// Returns the candidate that the cost model expects to be fastest.
Choice choose(const Problem& problem);

/// Lists the choices that the tuner tries, starting with the cost model's.
std::vector<Choice> choices_to_tune(const Problem& problem);

/// Returns the choice's variant name. A plan keeps the name that chapter 13 or 14 gives it.
std::string name_of(const Choice& choice);

}  // namespace ladder::production
