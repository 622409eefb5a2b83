/// @file
/// The `main` of every chapter's program.

#include <fmt/core.h>

#include <algorithm>

#include "common/harness/cli/choose_variant.hpp"
#include "common/harness/cli/emulated_program.hpp"
#include "common/harness/cli/run_sweep.hpp"
#include "common/harness/gpu/absence.hpp"
#include "common/harness/time/bandwidth.hpp"
#include "common/harness/time/steps.hpp"

namespace ladder {
namespace {

Result run_shape(const Chapter& chapter, const Options& options, const Gpu& gpu,
                 const Shape& shape) {
  const Form& form = *options.form;
  Testbed testbed(*form.job, {"", shape}, chapter.tiling, Place::gpu, options.seed);
  const std::vector<Step> steps = options.all_steps ? chapter.steps : std::vector<Step>{};
  const auto choose = [&](const Timer* timer) {
    if (options.step != nullptr) return Kernel{options.step->name, form.launch};
    return options.variant.empty()
               ? tuned_kernel(gpu, chapter, form, testbed, timer, options.tune, options.seed)
               : named_variant(form, testbed.call(), options.variant);
  };
  if (options.check || options.once) {
    const Kernel kernel = choose(nullptr);
    Result result{shape, kernel.name, testbed.check(kernel, {.pdl = options.pdl})};
    check_steps(steps, testbed, result);
    return result;
  }
  const Timer timer(testbed);
  return time_with_steps(gpu, testbed, timer, {choose(&timer), options.pdl}, steps,
                         options.sustained ? sustained : rested, options.seed);
}

Exit run_shapes(const Chapter& chapter, const Options& options, Gpu gpu) {
  const Job& job = *options.form->job;
  const bool timed = !options.check && !options.once;
  const double free = free_bytes();
  for (const Shape& shape : options.shapes) {
    const double timing = timed ? Timer::bytes_needed(job, shape) : 0;
    require_memory(to_string(shape), Testbed::bytes_needed(job, {"", shape}) + timing, free);
  }
  if (timed) gpu = with_credible_bandwidth(gpu);
  Report report(chapter, options, gpu, options.shapes.size());
  for (const Shape& shape : options.shapes) report.add(run_shape(chapter, options, gpu, shape));
  if (options.study && chapter.study) {
    fmt::print("\n");
    for (const auto& [what, value] : chapter.study()) fmt::print("{:>10.3g}  {}\n", value, what);
  }
  return report.finish();
}

Exit run_chapter(const Chapter& chapter, int argc, char** argv) {
  const std::optional<Options> options = parse_options(chapter, argc, argv);
  if (!options) return Exit::right;
  if (options->cpu) switch_to_emulator(chapter.folder, argv);
  const bool can_emulate = !options->needs_gpu && !emulated_program(chapter.folder).empty();
  if (const std::string reason = why_no_gpu(); !reason.empty() && can_emulate && !gpu_required()) {
    fmt::print(stderr, "{}: {}.\nUsing the CPU emulator, which checks results and times nothing.\n",
               chapter.folder.name, reason);
    switch_to_emulator(chapter.folder, argv);
  }
  const Gpu gpu = open_gpu(options->device);
  if (const std::string lack = gpu.lacks(options->needs(chapter)); !lack.empty()) {
    throw Error(Exit::unsupported, lack + (can_emulate ? ". --cpu runs it on the emulator" : ""));
  }
  return options->shapes.empty() ? run_sweep(chapter, *options, gpu, Place::gpu)
                                 : run_shapes(chapter, *options, gpu);
}

}  // namespace
}  // namespace ladder

int main(int argc, char** argv) {
  const ladder::Chapter& chapter = ladder::chapters().front();
  return ladder::run_program(chapter.folder.name,
                             [&] { return ladder::run_chapter(chapter, argc, argv); });
}
