/// @file
/// Makes an answer a chapter, so that the harness checks and times it on a GPU as it does ours.
/// The answer's object must be linked before this one, so that it is initialised first.

#include "learn/grader/tasks.hpp"

namespace ladder::learn {

const Registration chapter({.folder = {"answer", {75, false}, ""},
                            .tiling = {128, 128, 64},
                            .forms = {form_of(ladder_answer)}});

}  // namespace ladder::learn
