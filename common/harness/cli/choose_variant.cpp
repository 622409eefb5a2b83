#include "common/harness/cli/choose_variant.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/harness/errors.hpp"
#include "common/harness/time/rank_kernels.hpp"

namespace ladder {
namespace {

void warn(const std::string& message) { fmt::print(stderr, "warning: {}\n", message); }

void print_ranking(const std::vector<tune::Standing>& ranking, const std::vector<Kernel>& kernels,
                   const Testbed& testbed) {
  std::size_t width = 0;
  for (const Kernel& kernel : kernels) width = std::max(width, kernel.name.size());
  fmt::print(stderr, "Ranking at {} (~ marks a rough time):\n", to_string(testbed.shape()));
  for (const tune::Standing& standing : ranking) {
    const Kernel& kernel = kernels[standing.index];
    if (standing.rejected.empty()) {
      fmt::print(stderr, "  {:<{}} {}{:>9.2f} us {:>6.1f} TFLOP/s  {}\n", kernel.name, width,
                 standing.finalist ? ' ' : '~', standing.time_us,
                 testbed.job().flops(testbed.shape()) / standing.time_us / 1e6,
                 kernel.waves ? kernel.waves->text() : "");
    } else {
      fmt::print(stderr, "  {:<{}}  {}\n", kernel.name, width, standing.rejected);
    }
  }
}

}  // namespace

tune::Key tuning_key(const std::string& gpu_name, const Chapter& chapter, const Testbed& testbed) {
  std::string layout;
  for (const auto* operands : {&testbed.inputs(), &testbed.outputs()}) {
    for (const Operand& operand : *operands) {
      layout += fmt::format("{}{}: stride {}, offset {}", layout.empty() ? "" : "; ",
                            operand.name(), operand.view().stride,
                            reinterpret_cast<std::uintptr_t>(operand.view().data) % vector_bytes);
    }
  }
  return {.gpu = gpu_name,
          .kernel = std::string(chapter.folder.name),
          .version = std::string(chapter.folder.source_hash),
          .type = std::string(name_of(testbed.job().type())),
          .shape = chapter.tuning_bucket(testbed.shape()),
          .layout = layout};
}

Kernel tuned_kernel(const Gpu& gpu, const Chapter& chapter, const Form& form, Testbed& testbed,
                    const Timer* timer, bool search_again, std::uint64_t seed) {
  Kernel untuned = form.untuned(testbed.call(), chapter.folder.name);
  if (!form.variants || testbed.job().flops(testbed.shape()) == 0) return untuned;
  const std::vector<Kernel> candidates = form.variants(testbed.call());
  if (candidates.empty()) return untuned;

  const tune::Cache cache(tune::Cache::default_directory(), warn);
  const tune::Key key = tuning_key(gpu.name, chapter, testbed);
  if (const auto cached = search_again ? std::nullopt : cache.find(key)) {
    const auto found = std::ranges::find(candidates, *cached, &Kernel::name);
    if (found != candidates.end() && found->ruled_out.empty()) {
      fmt::print(stderr, "Using the winner stored in {}; --tune searches again.\n",
                 cache.file().string());
      return *found;
    }
    warn(fmt::format("the stored winner '{}' cannot run this call; ignoring it", *cached));
  }
  if (timer == nullptr || !(search_again || chapter.tunes_on_first_use)) return untuned;

  fmt::print(stderr, "Searching {} candidates...\n", candidates.size());
  const auto judge = [&](const Kernel& kernel) { return testbed.check(kernel); };
  const auto ranking = rank_kernels(candidates, judge, *timer, rested, seed);
  print_ranking(ranking, candidates, testbed);
  if (!ranking.front().rejected.empty()) return untuned;
  const Kernel& winner = candidates[ranking.front().index];
  cache.store(key, winner.name, ranking.front().time_us);
  return winner;
}

Kernel named_variant(const Form& form, const Call& call, const std::string& text) {
  std::string names;
  for (const Kernel& variant : form.variants(call)) {
    names += "\n  " + variant.name;
    if (variant.name.find(text) == std::string::npos) continue;
    if (variant.ruled_out.empty()) return variant;
    names += " (ruled out: " + variant.ruled_out + ")";
  }
  throw Error(Exit::refused,
              fmt::format("no variant that can run this call contains '{}':{}", text, names));
}

}  // namespace ladder
