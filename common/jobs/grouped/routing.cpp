#include "common/jobs/grouped/routing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <random>

#include "common/harness/errors.hpp"

namespace ladder {
namespace {

/// The harness keeps tables with an entry for each expert. Kernels have no such limit.
constexpr int most_experts = 1 << 16;

/// A Router draws experts. The standard fixes `mt19937_64`'s numbers, but not those of its
/// distributions or of `std::shuffle`, so it uses neither.
class Router {
 public:
  explicit Router(int experts) : order_(experts) { std::iota(order_.begin(), order_.end(), 0); }

  /// Moves `count` experts, chosen at random, to the front of the order: a partial shuffle.
  void pick(int count) {
    for (int i = 0; i < count; ++i) std::swap(order_[i], order_[between(i, std::ssize(order_))]);
  }

  [[nodiscard]] int at(std::int64_t place) const { return order_[place]; }

  /// Returns a number from `first` to before `last`.
  std::int64_t between(std::int64_t first, std::int64_t last) {
    return first + static_cast<std::int64_t>(random_() % (last - first));
  }

 private:
  std::vector<int> order_;
  std::mt19937_64 random_{1};
};

}  // namespace

ExpertsShape::ExpertsShape(const Shape& shape)
    : experts(shape[0]), top_k(shape[1]), tokens(shape[2]), n(shape[3]), k(shape[4]) {
  constexpr int largest = std::numeric_limits<int>::max();
  const auto refuse = [&](const std::string& cause) {
    throw Error(Exit::refused, fmt::format("bad shape '{}': {}", to_string(shape), cause));
  };
  if (experts > most_experts) refuse(fmt::format("E is above the most experts, {}", most_experts));
  if (experts > 0 && top_k > experts) {
    refuse(fmt::format("a token cannot pick {} of {} experts; E comes first", top_k, experts));
  }
  if (std::int64_t{tokens} * top_k > largest) {
    refuse(fmt::format("tokens times top-k is above the most rows, {}", largest));
  }
  if (std::int64_t{experts} * n > largest) {
    refuse(fmt::format("E times N is above the most rows, {}", largest));
  }
}

std::vector<int> group_sizes(const ExpertsShape& shape, Routing routing) {
  if (shape.experts <= 1 || shape.m() == 0) return std::vector(shape.experts, shape.m());
  std::vector<int> sizes(shape.experts);
  Router router(shape.experts);
  if (routing == Routing::uniform) {
    for (int token = 0; token < shape.tokens; ++token) {
      router.pick(shape.top_k);
      for (int i = 0; i < shape.top_k; ++i) ++sizes[router.at(i)];
    }
    return sizes;
  }
  const int hot = std::max(1, shape.experts / 16);
  router.pick(hot);
  for (int row = 0; row < shape.m(); ++row) {
    const bool to_hot = row < shape.m() / 2;
    ++sizes[router.at(to_hot ? router.between(0, hot) : router.between(hot, shape.experts))];
  }
  return sizes;
}

int used_experts(const ExpertsShape& shape, Routing routing) {
  // With 128 rows an expert, the chance that one gets none is below 10⁻²⁰. Not drawing them keeps
  // the refusal of a giant shape quick.
  if (shape.m() / 128 >= shape.experts) return shape.experts;
  return shape.experts - static_cast<int>(std::ranges::count(group_sizes(shape, routing), 0));
}

std::vector<int> ends_of(std::vector<int> sizes) {
  std::partial_sum(sizes.begin(), sizes.end(), sizes.begin());
  return sizes;
}

}  // namespace ladder
