/// @file
/// Times a model's candidates on random products.
#pragma once

#include <cstdint>
#include <filesystem>

#include "bench/fit/model.hpp"

namespace ladder::fit {

struct Sampling {
  int shapes = 300;
  int best = 24;   ///< Of each shape's candidates, this many with the lowest estimates are timed,
  int others = 4;  ///< and this many random others, which show where the model is too pessimistic.
  std::uint64_t seed = 1;
  int seconds = 600;   ///< No new shape is started after this long.
  bool add = false;    ///< Whether the file's trials are kept.
  bool check = false;  ///< Whether each candidate's result is compared with the reference.
};

/// Draws a product that is in none of the job's suites and is not yet in `data`. The suites judge
/// the model, so it must not be fitted to them.
Product draw_new_product(const Model& model, const Data& data, Random& random);

/// Returns the candidates that are worth timing, starting with the model's choice. Besides the best
/// and the random ones, they include the best of each family of variants, so that one kernel's many
/// plans cannot crowd out another's few.
std::vector<Kernel> shortlist(const std::vector<Candidate>& candidates, const Values& values,
                              const Sampling& sampling, Random& random);

/// Measures on the current GPU. It writes the file every few shapes, so a run that is cut short
/// keeps most of its work.
void measure(const Model& model, const Gpu& gpu, const Sampling& sampling,
             const std::filesystem::path& file);

}  // namespace ladder::fit
