/// @file
/// `chapter_grader TASK CHAPTER STEP RESULTS CASE...` grades a chapter's own kernel as if it were
/// an answer. Step 0 is the chapter's kernel. The status is 77 if that does another job.

#include <algorithm>

#include "learn/grader/run_cases.hpp"
#include "learn/grader/tasks.hpp"

int main(int argc, char** argv) {
  using namespace ladder;
  return run_program("chapter_grader", [&] {
    if (argc < 6) throw Error(Exit::refused, "this program is a part of the exercises' tests");
    const Job& job = *learn::task_named(argv[1]).job;
    const auto chapter = std::ranges::find_if(
        chapters(), [&](const Chapter& one) { return one.folder.name.starts_with(argv[2]); });
    if (chapter == chapters().end()) return Exit::unsupported;
    const int step = std::stoi(argv[3]);
    for (const Form& form :
         step == 0 ? chapter->forms : std::vector{chapter->steps.at(step - 1).form}) {
      if (form.job->operation() == job.operation() && form.job->type() == job.type() &&
          form.job->bytes(form.job->default_shape()) == job.bytes(job.default_shape())) {
        return learn::run_cases({&job, form.launch}, {argv + 4, argv + argc});
      }
    }
    return Exit::unsupported;
  });
}
