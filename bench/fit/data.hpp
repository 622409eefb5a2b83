/// @file
/// The times that a model is fitted to, and their files. docs/tuning.md describes the format.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "bench/fit/shapes.hpp"
#include "common/tune/machine.hpp"

namespace ladder::fit {

/// A Card is all that a model knows of a GPU, so with it a fit needs none.
struct Card {
  int architecture = 0;
  tune::Machine machine;

  bool operator==(const Card&) const = default;
};

struct Timing {
  std::string variant;
  double time_us;

  bool operator==(const Timing&) const = default;
};

/// The baseline's Timing has this in place of a variant's name.
constexpr std::string_view baseline_name = "baseline";

/// A Trial holds the times of one product. It has a Card of its own because a file may gather
/// several runs, and two GPUs of one name may differ in how many clusters they hold.
struct Trial {
  Card card;
  Product product;
  std::vector<Timing> timings;

  bool operator==(const Trial&) const = default;
};

/// Data holds one file: the trials of one model on one kind of GPU.
struct Data {
  std::string gpu;
  std::vector<Trial> trials;

  bool operator==(const Data&) const = default;
};

std::string to_csv(const Data& data);

/// Reads what `to_csv` wrote. Throws an error that names the first bad line.
Data parse_csv(const std::string& text);

/// Reads a file. Throws a refusal that names it.
Data load_data(const std::filesystem::path& file);

/// Returns the name of the file for a GPU and a model, such as nvidia-h200-hopper.csv.
std::string file_name(std::string_view gpu, std::string_view model);

/// Lists the model's files in a folder, in the order of their names.
std::vector<std::filesystem::path> data_files(const std::filesystem::path& folder,
                                              std::string_view model);

}  // namespace ladder::fit
