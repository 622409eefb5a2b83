/// @file
/// The tuning cache: one JSON file of winners. docs/tuning.md describes its format.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace ladder::tune {

/// A Key identifies one tuning problem: a kernel, the GPU that it runs on, and the call's operands.
struct Key {
  std::string gpu;
  std::string kernel;
  std::string version;  ///< The kernel's version. An entry for another version is stale.
  std::string type;
  std::vector<int> shape;
  std::string layout;  ///< Each operand's stride and alignment.
};

/// The Cache remembers the fastest variant for each Key. Trouble with its file is never an error,
/// so the cache warns and the caller goes on without it.
class Cache {
 public:
  using Warn = std::function<void(const std::string&)>;

  /// A file that is larger, or that nests arrays and objects deeper, is neither used nor touched.
  static constexpr std::size_t most_bytes = std::size_t{4} << 20;
  static constexpr int most_depth = 16;

  Cache(std::filesystem::path directory, Warn warn);

  /// Returns $KERNEL_LADDER_CACHE_DIR, or else kernel-ladder under $XDG_CACHE_HOME or ~/.cache. The
  /// path is empty if the environment names none of these.
  static std::filesystem::path default_directory();

  [[nodiscard]] std::filesystem::path file() const { return directory_ / "tuning.json"; }

  /// Returns the name of the winning variant, if one is stored for this key.
  [[nodiscard]] std::optional<std::string> find(const Key& key) const;

  /// Adds or replaces one entry. Any number of processes may do so at once.
  void store(const Key& key, const std::string& winner, double time_us) const;

 private:
  std::filesystem::path directory_;
  Warn warn_;
};

}  // namespace ladder::tune
