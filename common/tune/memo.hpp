/// @file
/// A model asks a cost model the same few questions over and over, so the answers are kept.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>

namespace ladder::tune {

/// The last few answers. It never allocates, and is for one thread: declare it `thread_local`.
template <typename Question, typename Answer, std::size_t kept = 16>
class Memo {
 public:
  /// Calls `work_out()` unless the answer is still here.
  template <typename WorkOut>
  Answer get(const Question& question, const WorkOut& work_out) {
    const auto found = std::find(questions_.begin(), questions_.end(), question);
    if (found != questions_.end()) return answers_[found - questions_.begin()];
    newest_ = (newest_ + 1) % kept;
    answers_[newest_] = work_out();
    questions_[newest_] = question;
    return answers_[newest_];
  }

 private:
  std::array<std::optional<Question>, kept> questions_{};
  std::array<Answer, kept> answers_{};
  std::size_t newest_ = 0;
};

}  // namespace ladder::tune
