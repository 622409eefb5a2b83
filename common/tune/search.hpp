/// @file
/// The autotuner's search. It knows nothing of kernels: the caller checks and times them.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace ladder::tune {

/// A Standing is one candidate's result in a search.
struct Standing {
  std::size_t index;
  std::string rejected = {};  ///< Why it was not timed, or "".
  double time_us = 0;
  bool finalist = false;  ///< Its time comes from the careful, second timing.
};

/// Checks a candidate. Returns why it must not run, or "" if its result was correct.
using Reject = std::function<std::string(std::size_t index)>;

/// Times these candidates against each other, in microseconds: with care if `final`, else roughly.
using Time =
    std::function<std::vector<double>(const std::vector<std::size_t>& indices, bool final)>;

/// Checks `count` candidates, times the correct ones roughly and the best few again with care.
/// Returns the finalists, fastest first, then the other correct ones, then the rejected.
std::vector<Standing> search(std::size_t count, const Reject& reject, const Time& time);

}  // namespace ladder::tune
