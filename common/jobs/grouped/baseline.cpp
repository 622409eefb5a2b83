/// @file
/// cuBLAS on the groups. It needs their sizes on the host, and is given them for nothing: they are
/// read once, before the timing. In FP8 it multiplies dequantised operands in bf16, because
/// cuBLASLt's block scales take only groups whose rows are a multiple of 4.

#include <map>
#include <memory>

#include "common/jobs/gemm/cublas.hpp"
#include "common/jobs/grouped/job.hpp"

namespace ladder {
namespace {

/// Products holds what cuBLAS needs for one copy of the operands.
struct Products {
  std::vector<Call> calls;  ///< One for each group that is not empty.
  Allocation pointers;

  static Products of(const GroupedCall& whole) {
    std::vector<Call> calls;
    for (const Group& group : whole.groups(Place::gpu)) calls.push_back(whole.of(group));
    return {calls, cublas_pointers(calls)};
  }

  [[nodiscard]] Status multiply(CublasWay way, const Context& context) const {
    if (way == CublasWay::grouped_call) return cublas_grouped_gemm(calls, pointers, context);
    for (const Call& call : calls) {
      if (const Status status = cublas_gemm(call, context); !status.ok()) return status;
    }
    return {};
  }
};

}  // namespace

Kernel grouped_baseline(const Grouping& grouping, CublasWay way) {
  const Gate gate = grouping.gate;
  auto known = std::make_shared<std::map<const void*, Products>>();  // By the address of C.
  const auto launch = [gate, way, known](const Call& call, const Context& context) {
    GroupedCall whole = GroupedCall::for_baseline(gate, call);
    const View c = whole.c;
    const int n = whole.b.rows;
    if (gate != Gate::none) whole.c = {call.workspace.data(), c.type, c.rows, n, n};
    if (!known->contains(c.data)) known->emplace(c.data, Products::of(whole));
    const Status status = known->at(c.data).multiply(way, context);
    return status.ok() && gate != Gate::none ? elementwise_gate(gate, whole.c, c, context) : status;
  };
  std::string name = way == CublasWay::loop ? "cuBLAS's loop" : "cuBLAS's grouped call";
  if (grouping.fp8()) name += " in bf16";
  if (grouping.gated()) name += " and a gate kernel";
  return {name, launch};
}

}  // namespace ladder
