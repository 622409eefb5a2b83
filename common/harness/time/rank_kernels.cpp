#include "common/harness/time/rank_kernels.hpp"

#include <algorithm>

namespace ladder {

std::vector<tune::Standing> rank_kernels(const std::vector<Kernel>& candidates,
                                         const std::function<Verdict(const Kernel&)>& judge,
                                         const Timer& timer, const Protocol& final_protocol,
                                         std::uint64_t seed) {
  const auto reject = [&](std::size_t index) -> std::string {
    const Kernel& candidate = candidates[index];
    if (!candidate.ruled_out.empty()) return "ruled out: " + candidate.ruled_out;
    const Verdict verdict = judge(candidate);
    return verdict.passed() ? ""
                            : "rejected: " + verdict.detail.substr(0, verdict.detail.find('\n'));
  };
  const auto time = [&](const std::vector<std::size_t>& indices, bool final) {
    std::vector<Contender> contenders;
    contenders.reserve(indices.size());
    for (const std::size_t index : indices) contenders.push_back({candidates[index]});
    std::vector<double> times(indices.size());
    std::ranges::transform(timer.time(contenders, final ? final_protocol : screening, seed),
                           times.begin(), median);
    return times;
  };
  return tune::search(candidates.size(), reject, time);
}

}  // namespace ladder
