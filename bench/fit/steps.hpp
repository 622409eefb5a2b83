/// @file
/// The three steps of the program: measure, refit and report.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "bench/fit/measure.hpp"

namespace ladder::fit {

/// The committed coefficients are fitted to this GPU's times.
constexpr std::string_view reference_gpu = "NVIDIA H100 80GB HBM3";

/// These are under the project's root, and in the folder of the data.
constexpr std::string_view data_folder = "bench/fit/data";
constexpr std::string_view summary_file = "held_out.csv";

struct Request {
  bool measure = false;
  bool refit = false;
  bool report = false;
  std::vector<std::string> models = {};  ///< By default, all that can be measured or have data.
  /// The GPUs whose times are fitted: by default the one just measured, or else `reference_gpu`.
  std::vector<std::string> gpus = {};
  Sampling sampling = {};
  int detail = 0;
  std::filesystem::path root = ".";
  std::filesystem::path data = {};  ///< By default, `data_folder`.
};

/// Takes the steps that the request asks for, among these models, and prints what they find.
void take_steps(Request request, const std::vector<Model>& all);

}  // namespace ladder::fit
