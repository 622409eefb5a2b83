#include "bench/fit/data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <optional>
#include <sstream>

#include "bench/fit/text_files.hpp"

namespace ladder::fit {
namespace {

/// Calls `visit(name, number)` for each number of a Card. The structured binding stops compiling
/// when Machine gains a member, so that none is left out of the files.
template <typename AnyCard, typename Visit>
void for_each_number(AnyCard& card, const Visit& visit) {
  auto& [sms_by_cluster, tensor_share, clock_ghz, memory_bytes_per_ns, shared_bytes] = card.machine;
  visit("architecture", card.architecture);
  for (std::size_t i = 0; i < sms_by_cluster.size(); ++i) {
    visit(fmt::format("sms_by_cluster[{}]", i), sms_by_cluster[i]);
  }
  visit("tensor_share", tensor_share);
  visit("clock_ghz", clock_ghz);
  visit("memory_bytes_per_ns", memory_bytes_per_ns);
  visit("shared_bytes", shared_bytes);
}

/// Removes the text up to the first comma from `line`, and returns it.
std::string_view take_field(std::string_view& line) {
  const std::string_view field = line.substr(0, line.find(','));
  line.remove_prefix(std::min(field.size() + 1, line.size()));
  return field;
}

template <typename Number>
Number parse_number(std::string_view text, std::string_view what, bool may_be_zero = false) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc{} && end == text.data() + text.size() && std::isfinite(1.0 * value) &&
      (value > 0 || (may_be_zero && value == 0))) {
    return value;
  }
  throw std::runtime_error(fmt::format("expected {}, not '{:.40}'", what, text));
}

Card parse_card(std::string_view line) {
  Card card;
  for_each_number(card, [&]<typename Number>(const std::string& name, Number& number) {
    const std::string_view field = take_field(line);
    if (!field.starts_with(name + "=")) {
      throw std::runtime_error(fmt::format("expected {}=, not '{:.40}'", name, field));
    }
    number = parse_number<Number>(field.substr(name.size() + 1), "a number for " + name, true);
  });
  if (!line.empty()) throw std::runtime_error(fmt::format("a machine has no '{:.40}'", line));
  if (card.machine.usable_sms(1) == 0) throw std::runtime_error("the machine has no SMs");
  return card;
}

Product parse_product(std::string_view line) {
  const auto size = [&] { return parse_number<int>(take_field(line), "a positive size"); };
  const Product product{size(), size(), size(), line == "kn"};
  if (line != "kn" && line != "nk") throw std::runtime_error("a shape must end with nk or kn");
  return product;
}

/// Adds one line to `data`. `card` is the last machine that the file has described.
void parse_line(std::string_view line, Data& data, std::optional<Card>& card) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (line.empty()) return;
  const std::string_view first = take_field(line);
  if (data.gpu.empty()) {
    if (first != "gpu" || line.empty()) throw std::runtime_error("expected gpu,NAME");
    data.gpu = line;
  } else if (first == "machine") {
    card = parse_card(line);
  } else if (first == "shape") {
    if (!card) throw std::runtime_error("a shape must come after a machine");
    data.trials.push_back({*card, parse_product(line), {}});
  } else {
    const auto time_us = parse_number<double>(first, "machine, shape or a positive time");
    if (data.trials.empty()) throw std::runtime_error("a time must come after a shape");
    if (line.empty()) throw std::runtime_error("a variant's name must follow the time");
    data.trials.back().timings.push_back({std::string(line), time_us});
  }
}

}  // namespace

std::string to_csv(const Data& data) {
  std::string text = fmt::format("gpu,{}\n", data.gpu);
  const Card* last = nullptr;
  for (const auto& [card, product, timings] : data.trials) {
    if (last == nullptr || card != *last) {
      text += "machine";
      for_each_number(card, [&](const std::string& name, auto number) {
        text += fmt::format(",{}={}", name, number);
      });
      text += '\n';
    }
    last = &card;
    text += fmt::format("shape,{},{},{},{}\n", product.m, product.n, product.k,
                        product.b_is_kn ? "kn" : "nk");
    for (const auto& [variant, time_us] : timings) {
      text += fmt::format("{:.2f},{}\n", time_us, variant);
    }
  }
  return text;
}

Data parse_csv(const std::string& text) {
  Data data;
  std::optional<Card> card;
  std::istringstream lines(text);
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    try {
      parse_line(line, data, card);
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("line {}: {}", number, error.what()));
    }
  }
  if (data.trials.empty()) throw std::runtime_error("it has no shapes");
  return data;
}

Data load_data(const std::filesystem::path& file) { return parse_file(file, parse_csv); }

std::string file_name(std::string_view gpu, std::string_view model) {
  std::string stem;
  for (const unsigned char letter : std::string(gpu) + " ") {
    if (std::isalnum(letter) != 0) {
      stem += static_cast<char>(std::tolower(letter));
    } else if (!stem.empty() && !stem.ends_with('-')) {
      stem += '-';
    }
  }
  return fmt::format("{}{}.csv", stem, model);
}

std::vector<std::filesystem::path> data_files(const std::filesystem::path& folder,
                                              std::string_view model) {
  std::vector<std::filesystem::path> files;
  if (!std::filesystem::is_directory(folder)) return files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().string().ends_with(fmt::format("-{}.csv", model))) files.push_back(entry);
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace ladder::fit
