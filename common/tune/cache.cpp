#include "common/tune/cache.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "common/tune/files.hpp"

namespace ladder::tune {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr int format_version = 1;

struct Contents {
  enum class State : std::uint8_t { usable, damaged, newer };
  State state = State::usable;
  json document = {{"format", format_version}, {"entries", json::array()}};
};

Contents load(const fs::path& file) {
  if (!fs::exists(file)) return {};
  std::ifstream stream(file);
  if (!stream || !fs::is_regular_file(file)) throw std::runtime_error("it cannot be read");
  const json document = json::parse(stream, nullptr, /*allow_exceptions=*/false);
  const json format = document.is_object() ? document.value("format", json()) : json();
  if (format.is_number() && format > format_version) return {Contents::State::newer};

  const auto well_formed = [](const json& entry) {
    return entry.is_object() && entry.value("winner", json()).is_string();
  };
  if (format != format_version || !document.value("entries", json()).is_array() ||
      !std::ranges::all_of(document["entries"], well_formed)) {
    return {Contents::State::damaged};
  }
  return {Contents::State::usable, document};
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
    const FileLock lock(directory_ / "tuning.lock");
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
    replace_file(file(), contents.document.dump(2) + '\n');
  } catch (const std::exception& error) {
    warn_(fmt::format("the winner was not stored in {}: {}", file().string(), error.what()));
  }
}

}  // namespace ladder::tune
