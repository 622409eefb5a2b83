/// @file
/// What the fit needs to know of a cost model. Each file in `models/` describes a chapter's.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "bench/fit/data.hpp"
#include "bench/fit/shapes.hpp"
#include "common/harness/gpu/gpu.hpp"
#include "common/harness/job.hpp"

namespace ladder::fit {

/// Values holds the members of a chapter's `Coefficients`, in the order of their declaration.
using Values = std::vector<double>;

template <typename Coefficients>
using ValueArray = std::array<double, sizeof(Coefficients) / sizeof(double)>;

template <typename Coefficients>
Values values_of(const Coefficients& coefficients) {
  const auto values = std::bit_cast<ValueArray<Coefficients>>(coefficients);
  return {values.begin(), values.end()};
}

template <typename Coefficients>
Coefficients coefficients_from(const Values& values) {
  ValueArray<Coefficients> members{};
  std::copy_n(values.begin(), members.size(), members.begin());
  return std::bit_cast<Coefficients>(members);
}

/// A Candidate is one of the variants among which a model chooses for one product.
struct Candidate {
  Kernel kernel;
  /// A candidate whose estimate is infinite is neither timed nor fitted.
  std::function<double(const Values&)> estimate_us;
  double discount = 1;  ///< The chapter ranks by the estimate times this. The fit ignores it.
};

struct Model {
  std::string name;              ///< What `--model` takes, and the end of its data files' names.
  std::filesystem::path header;  ///< The chapter's coefficients.hpp, from the project's root.
  Values compiled;               ///< The coefficients that this program was built with.
  Needs needs;                   ///< The GPUs on which the candidates can be timed.

  Product (*draw)(Random&);           ///< Draws a product of the kinds that the model is for.
  const Job& (*job)(const Product&);  ///< Gives the job that has its operands and its baseline.
  tune::Machine (*machine)();         ///< Describes the current GPU as the chapter would.
  /// Lists the candidates for a product of packed matrices. It must not need a GPU.
  std::vector<Candidate> (*candidates)(const Product&, const Card&);
};

/// Returns every model that a ModelRegistration has added.
inline std::vector<Model>& models() {
  static std::vector<Model> all;
  return all;
}

/// A ModelRegistration at namespace scope adds a model to the program.
struct ModelRegistration {
  explicit ModelRegistration(Model model) { models().push_back(std::move(model)); }
};

}  // namespace ladder::fit
