#include "common/tune/cache.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "common/tune/files.hpp"

namespace ladder::tune {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr int format_version = 1;
constexpr std::chrono::seconds lock_patience{10};

struct Contents {
  enum class State : std::uint8_t { usable, damaged, newer };
  State state = State::usable;
  json document = {{"format", format_version}, {"entries", json::array()}};
};

/// Parses the text, and returns a discarded value if it is no JSON. Copying or printing a document
/// recurses, so this throws as soon as the parser passes the limit on depth.
json parse_within_depth(const std::string& text) {
  const auto check_depth = [](int depth, json::parse_event_t event, const json& /*value*/) {
    using Event = json::parse_event_t;
    if (depth >= Cache::most_depth &&
        (event == Event::object_start || event == Event::array_start)) {
      throw std::runtime_error(
          fmt::format("it is nested deeper than the limit of {}; move it away or delete it",
                      Cache::most_depth));
    }
    return false;
  };
  // The first pass keeps nothing, because with a callback the parser takes quadratic time to
  // build an array of objects.
  [[maybe_unused]] const json nothing = json::parse(text, check_depth, /*allow_exceptions=*/false);
  return json::parse(text, nullptr, /*allow_exceptions=*/false);
}

/// An entry needs a winner. Warnings quote its name, so that may hold no control character.
bool well_formed(const json& entry) {
  if (!entry.contains("winner") || !entry["winner"].is_string()) return false;
  return std::ranges::none_of(entry["winner"].get_ref<const std::string&>(),
                              [](unsigned char letter) { return std::iscntrl(letter) != 0; });
}

Contents load(const fs::path& file) {
  if (!fs::exists(file)) return {};
  json document = parse_within_depth(read_file(file, Cache::most_bytes));
  const json format = document.is_object() ? document.value("format", json()) : json();
  if (format.is_number() && format > format_version) return {Contents::State::newer};
  if (format != format_version || !document["entries"].is_array() ||
      !std::ranges::all_of(document["entries"], well_formed)) {
    return {Contents::State::damaged};
  }
  return {Contents::State::usable, std::move(document)};
}

/// Returns the key without its version, so that a new version's winner replaces the old one's.
json problem_of(const Key& key) {
  return {{"gpu", key.gpu},
          {"kernel", key.kernel},
          {"type", key.type},
          {"shape", key.shape},
          {"layout", key.layout}};
}

json* find_entry(json& document, const Key& key) {
  const json problem = problem_of(key);
  for (json& entry : document["entries"]) {
    bool same = true;
    for (const auto& field : problem.items()) {
      same = same && entry.value(field.key(), json()) == field.value();
    }
    if (same) return &entry;
  }
  return nullptr;
}

fs::path from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

Cache::Cache(fs::path directory, Warn warn)
    : directory_(std::move(directory)), warn_(std::move(warn)) {}

fs::path Cache::default_directory() {
  if (fs::path own = from_environment("KERNEL_LADDER_CACHE_DIR"); !own.empty()) return own;
  // The XDG specification says to ignore a relative path.
  if (const fs::path xdg = from_environment("XDG_CACHE_HOME"); xdg.is_absolute()) {
    return xdg / "kernel-ladder";
  }
  const fs::path home = from_environment("HOME");
  return home.empty() ? home : home / ".cache" / "kernel-ladder";
}

std::optional<std::string> Cache::find(const Key& key) const {
  if (directory_.empty()) return std::nullopt;
  try {
    Contents contents = load(file());
    if (contents.state == Contents::State::damaged) throw std::runtime_error("it is damaged");
    if (contents.state == Contents::State::newer) {
      throw std::runtime_error("a newer version of Kernel Ladder wrote it");
    }
    const json* entry = find_entry(contents.document, key);
    if (entry == nullptr) return std::nullopt;
    if (entry->value("version", json()) != key.version) {
      throw std::runtime_error("its entry is stale, because the kernel has changed");
    }
    return entry->at("winner").get<std::string>();
  } catch (const std::exception& error) {
    warn_(fmt::format("not using the tuning cache {}: {}", file().string(), error.what()));
    return std::nullopt;
  }
}

void Cache::store(const Key& key, const std::string& winner, double time_us) const {
  try {
    if (directory_.empty()) throw std::runtime_error("set HOME or KERNEL_LADDER_CACHE_DIR");
    fs::create_directories(directory_);
    const FileLock lock(directory_ / "tuning.lock", lock_patience);
    Contents contents = load(file());
    if (contents.state == Contents::State::newer) {
      throw std::runtime_error("a newer version of Kernel Ladder wrote it, so it is left as it is");
    }
    if (contents.state == Contents::State::damaged) {
      warn_(fmt::format("moved the damaged tuning cache to {}", set_aside(file()).string()));
    }
    json fresh = problem_of(key);
    fresh.update({{"version", key.version}, {"winner", winner}, {"time_us", time_us}});
    if (json* entry = find_entry(contents.document, key)) {
      *entry = fresh;
    } else {
      contents.document["entries"].push_back(fresh);
    }
    const std::string text = contents.document.dump(2) + '\n';
    if (text.size() > most_bytes) {
      throw std::runtime_error(fmt::format(
          "it would pass the limit of {} bytes; move it away or delete it", most_bytes));
    }
    replace_file(file(), text);
  } catch (const std::exception& error) {
    warn_(fmt::format("the winner was not stored in {}: {}", file().string(), error.what()));
  }
}

}  // namespace ladder::tune
