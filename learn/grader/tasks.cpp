#include "learn/grader/tasks.hpp"

#include <fmt/core.h>

#include "common/harness/errors.hpp"
#include "common/jobs/copy/binding.hpp"
#include "common/jobs/epilogue/binding.hpp"
#include "common/jobs/fp8/binding.hpp"
#include "common/jobs/gemm/binding.hpp"
#include "common/jobs/grouped/binding.hpp"
#include "common/jobs/norm/binding.hpp"
#include "common/jobs/quantize/binding.hpp"

namespace ladder::learn {
namespace {

/// The task whose answer is a launcher like the chapters'.
template <typename Args>
Task launcher_task(const Job& job = Binding<Args>::job()) {
  using Launcher = Status(const Args&, const Context&);
  return {&job, &typeid(Launcher), [](void (*solve)(), const Call& call, const Context& context) {
            return erase_types<Args>(reinterpret_cast<Launcher*>(solve))(call, context);
          }};
}

Task swiglu_task() {
  using Launcher = Status(const FusedGemm<bf16>&, const Context&);
  static constexpr Fusion swiglu{.gate = Gate::silu};
  return {&make_epilogue_job(swiglu), &typeid(Launcher),
          [](void (*solve)(), const Call& call, const Context& context) {
            return erase_fused<FusedGemm, bf16>(swiglu, reinterpret_cast<Launcher*>(solve))(
                call, context);
          }};
}

Tasks all_tasks() {
  constexpr bool rounds_sum = true;  // An answer may keep its row in bf16, as chapter 19 does.
  Tasks tasks = plain_tasks();
  tasks.insert({{"gemm_fp32", launcher_task<Gemm>()},
                {"gemm_fp16", launcher_task<GemmNT<fp16>>()},
                {"gemm_fp8", launcher_task<ScaledGemm<e4m3>>()},
                {"copy", launcher_task<Copy>()},
                {"quantize", launcher_task<Quantization<1>>()},
                {"norm", launcher_task<AddNorm<bf16>>(
                             norm_job(ElementType::bf16, NormOutput::plain, rounds_sum))},
                {"norm_to_fp8", launcher_task<AddNormQuantize>()},
                {"swiglu", swiglu_task()},
                {"grouped_fp16", launcher_task<GroupedGemm<fp16>>()}});
  return tasks;
}

}  // namespace

const Task& task_named(std::string_view name) {
  static const Tasks tasks = all_tasks();
  const auto found = tasks.find(name);
  if (found == tasks.end()) throw Error(Exit::refused, fmt::format("there is no task {}", name));
  return found->second;
}

Form form_of(const Answer& answer) {
  const Task& task = task_named(answer.task);
  if (*answer.signature != *task.signature) {
    throw Error(Exit::refused,
                "solve must keep the parameters and the return type that it has in the skeleton");
  }
  return {task.job, std::bind_front(task.call, answer.solve)};
}

}  // namespace ladder::learn
