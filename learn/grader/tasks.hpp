/// @file
/// The operations that exercises ask for, by the names that `exercises.ini` gives as `task`.
#pragma once

#include "common/harness/chapter.hpp"
#include "learn/grader/answer.hpp"

namespace ladder::learn {

/// A Task is a Job, and the signature that an answer to it has.
struct Task {
  const Job* job;
  const std::type_info* signature;
  /// Casts an answer's function back to its signature, and calls it with the operands.
  std::function<Status(void (*solve)(), const Call&, const Context&)> call;
};

using Tasks = std::map<std::string, Task, std::less<>>;

/// Returns the tasks whose answers are plain CUDA, and take pointers to packed arrays.
Tasks plain_tasks();

/// Returns any task, or throws if there is none of that name.
const Task& task_named(std::string_view name);

/// Returns the answer as a launcher of its task's job, or throws if it has another signature.
Form form_of(const Answer& answer);

}  // namespace ladder::learn
