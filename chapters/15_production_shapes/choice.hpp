/// @file
/// The choice of a kernel and a plan for each call. All of it is arithmetic on the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "chapters/13_persistent_clusters/plan.hpp"
#include "chapters/14_decode/plan.hpp"
#include "chapters/23_tile_scheduling/plan.hpp"
#include "common/tune/machine.hpp"
#include "portable/plan.hpp"

namespace ladder::production {

/// The portable kernels need this architecture, or a later one.
constexpr int ampere = 80;

/// The kernels that have one fixed tile. They take any alignment, and need no Hopper.
enum class Fixed : std::uint8_t {
  async_copies,  ///< Chapter 10, from sm_80.
  tensor_cores,  ///< Chapter 08, for fp16.
  plain,         ///< This chapter's `plain_gemm`, which takes everything.
};

/// A kernel and its plan.
struct Choice {
  std::variant<Fixed, portable::Plan, decode::Plan, persistent_clusters::Plan,
               tile_scheduling::Plan>
      plan;
  bool repack = false;  ///< Whether unaligned inputs are first copied to the workspace.
};

/// Everything that the choice depends on: the call's shape, type and layout, and the GPU.
struct Problem {
  int m;
  int n;
  int k;
  bool is_fp16;
  bool b_is_kn;
  std::size_t repack_bytes;  ///< The size of aligned copies of the inputs that TMA cannot read.
  bool inputs_half_aligned;  ///< Whether the rows of both inputs start on at least 8 bytes.
  bool tma_writes_output;
  std::size_t workspace_bytes;  ///< The usable workspace.
  int architecture;
  tune::Machine machine;

  bool operator==(const Problem&) const = default;
};

/// Describes a bf16 product of packed matrices, with all the workspace that it could use.
Problem packed_problem(int m, int n, int k, bool b_is_kn, int architecture,
                       const tune::Machine& machine);

/// Returns how much workspace the choice needs.
std::size_t workspace_bytes(const Problem& problem, const Choice& choice);

/// Rounds M up to the top of its bucket. All values of M in a bucket share one tuning result.
int bucket(int m);

/// Lists the choices that are worth estimating, and for which the workspace is large enough.
std::vector<Choice> candidates(const Problem& problem);

/// Returns the candidate that the cost model expects to be fastest.
Choice choose(const Problem& problem);

/// Lists the choices that the tuner tries, starting with the cost model's.
std::vector<Choice> choices_to_tune(const Problem& problem);

/// Returns the choice's variant name. A plan keeps the name that its own chapter gives it.
std::string name_of(const Choice& choice);
std::string name_of(Fixed kernel);

}  // namespace ladder::production
