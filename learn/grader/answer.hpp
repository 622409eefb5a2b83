/// @file
/// How a reader's file hands its `solve` to the grader. This header is compiled with that file at
/// every save, so it includes next to nothing.
#pragma once

#include <typeinfo>

namespace ladder::learn {

/// An Answer is a function of any signature, and the name of the Task that it is meant for.
struct Answer {
  template <typename Function>
  Answer(const char* task_name, Function* function)
      : task(task_name),
        signature(&typeid(Function)),
        solve(reinterpret_cast<void (*)()>(function)) {}

  const char* task;
  const std::type_info* signature;
  void (*solve)();
};

}  // namespace ladder::learn

/// `learn/compiler.py` adds the line that defines this.
extern "C" const ladder::learn::Answer ladder_answer;
