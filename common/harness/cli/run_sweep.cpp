#include "common/harness/cli/run_sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "common/harness/check/case_runner.hpp"
#include "common/harness/check/emulation_budget.hpp"

namespace ladder {
namespace {

/// Chooses the cases that there is time for. The small sweep takes a sample: the first of each
/// name, and then every fifth. The emulator also takes all those that cost it little. A step's
/// small sweep takes only the first of each name that the step does not refuse.
class CaseChooser {
 public:
  explicit CaseChooser(const CaseRunner& runner) : runner_(runner) {}

  Verdict run(Case& test) {
    constexpr int one_in = 5;
    const Job& job = *runner_.form.job;
    const Tiling& tiling = runner_.chapter.tiling;
    const bool emulated = runner_.place == Place::host;
    if ((emulated || runner_.small) && test.procedure == Case::Procedure::repeatedly) {
      // This case tests that runs repeat their bits, which a smaller shape shows too.
      test.shape = shrunk_to(emulation_limit::by_default, job, tiling, test.shape);
    }
    const double cost = emulation_cost(job, tiling, test.shape);
    if (emulated && std::max(cost, Testbed::bytes_needed(job, test)) > emulation_limit::sweep) {
      return {Verdict::Outcome::skipped, "too large for the emulator"};
    }
    if (runner_.small && test.procedure == Case::Procedure::baseline) {
      // Such a case runs only cuBLAS, which at some shapes fails to launch under racecheck.
      return {Verdict::Outcome::skipped, "not in --small's sample"};
    }
    if (runner_.small && runner_.is_step) return run_first_of_name(test);
    const bool cheap = emulated && cost <= emulation_limit::small_sweep;
    if (runner_.small && !cheap && seen_[test.name]++ % one_in != 0) {
      return {Verdict::Outcome::skipped, "not in --small's sample"};
    }
    return runner_.run(test);
  }

 private:
  Verdict run_first_of_name(const Case& test) {
    if (seen_.contains(test.name)) return {Verdict::Outcome::skipped, "not in --small's sample"};
    Verdict verdict = runner_.run(test);
    if (verdict.passed() || verdict.failed()) ++seen_[test.name];
    return verdict;
  }

  const CaseRunner& runner_;
  std::map<std::string, int> seen_;
};

/// Whether a case makes the kernel compute. An empty one, or one that must be refused, does not.
bool computes(const Case& test) {
  return test.procedure != Case::Procedure::overlapping && std::ranges::count(test.shape, 0) == 0;
}

}  // namespace

Exit run_sweep(const Chapter& chapter, const Options& options, const Gpu& gpu, Place place) {
  const CaseRunner runner{chapter,       *options.form,          place, options.seed, options.pdl,
                          options.small, options.step != nullptr};
  CaseChooser chooser(runner);
  std::vector<Case> cases = options.form->job->sweep(chapter.tiling, options.seed);
  Report report(chapter, options, gpu, cases.size());
  bool computed = false;
  for (Case& test : cases) {
    Verdict verdict;
    try {
      verdict = chooser.run(test);
    } catch (const Error& error) {
      // This GPU meets the chapter's needs, so a kernel that cannot run on it is no reason to skip.
      const bool broken = place == Place::gpu && error.exit() == Exit::unsupported;
      throw Error(broken ? Exit::wrong : error.exit(),
                  fmt::format("{} ({}): {}", to_string(test.shape), test.name, error.what()));
    }
    report.add({test.shape, std::string(options.plain_name(chapter)), verdict, test.name});
    computed = computed || (verdict.passed() && computes(test));
  }
  const Exit status = report.finish();
  if (status == Exit::right && !computed) {
    throw Error(Exit::wrong, "the sweep checked nothing: every case was skipped, refused or empty");
  }
  return status;
}

}  // namespace ladder
