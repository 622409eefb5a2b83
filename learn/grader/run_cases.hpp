/// @file
/// Runs an answer on the emulator, case by case. `learn/grading.py` reads what this writes.
#pragma once

#include <span>

#include "common/harness/chapter.hpp"
#include "common/harness/errors.hpp"

namespace ladder::learn {

/// Runs the form on each case, up to the first that fails, and says why on standard error.
///
/// The first word names a file, to which each case that passes adds a line of JSON: the job's
/// `flops` and `bytes`, and the `summaries` of its launches if the emulator writes its counters.
/// The other words are the cases, as docs/learn.md describes them.
Exit run_cases(const Form& form, std::span<char*> words);

}  // namespace ladder::learn
