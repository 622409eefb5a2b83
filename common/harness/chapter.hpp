/// @file
/// How a chapter describes itself to the harness. A chapter's program has one registered chapter;
/// the benchmark links them all.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "common/harness/gpu/gpu.hpp"
#include "common/harness/job.hpp"

namespace ladder {

/// What the build knows about a chapter; see this_folder.hpp.
struct Folder {
  std::string_view name;
  Needs needs;
  std::string_view source_hash;  ///< A tunable chapter's version, which its stored winners carry.
  bool emulated = false;         ///< Whether NAME.cpu is built together with the program.
  int portable_steps = 0;    ///< The first steps, this many, run on any GPU, whatever `needs` says.
  Needs steps_need = needs;  ///< The GPUs that can run the other steps.
};

/// A chapter's launcher for one element type.
struct Form {
  const Job* job;
  decltype(Kernel::launch) launch;
  /// Every way to run a call, starting with the one that `launch` takes. Empty if there is one.
  std::function<std::vector<Kernel>(const Call&)> variants = {};
  /// The flag that selects this form, such as "fast", and its help. Empty for the plain form.
  std::string mode = {};
  std::string mode_help = {};
  /// The suites that the benchmark times it on, if they are not the chapter's.
  std::vector<std::string> bench_suites = {};

  /// The element type, and the mode if there is one: "e4m3fnuz-fast".
  [[nodiscard]] std::string label() const {
    return std::string(name_of(job->type())) + (mode.empty() ? "" : "-" + mode);
  }

  /// `launch`, under the name of the variant that it takes, or else under `plain_name`.
  [[nodiscard]] Kernel untuned(const Call& call, std::string_view plain_name) const;
};

/// A Step is a plain kernel, one idea on from the step before it, that leads up to the chapter's.
/// It may refuse any call by name.
struct Step {
  std::string name;  ///< The idea that it adds.
  Form form;
};

/// Further rows for the benchmark, which times them against the baseline and nothing else.
struct BriefBench {
  std::string form;  ///< The label of one of the chapter's forms.
  std::vector<std::string> suites;
  std::vector<Shape> shapes = {};
  /// If given, it runs what `--variant` would for this word, which is added to the rows' label.
  std::string variant = {};
};

/// One result of a chapter's experiment.
struct Finding {
  std::string what;
  double value;
};

struct Chapter {
  Folder folder;
  Tiling tiling;
  std::vector<Form> forms;  ///< The first is the default.

  bool needs_aligned_rows = false;  ///< It may refuse rows that do not start on 16 bytes.
  bool takes_pdl = false;
  bool tunes_on_first_use = false;  ///< Otherwise only `--tune` starts a search.
  /// Maps a shape to the one that stands for its bucket. A bucket's shapes share a tuning result.
  std::function<Shape(Shape)> tuning_bucket = [](Shape shape) { return shape; };

  Shape default_shape = {};  ///< The job's, if empty.
  /// The suites that the benchmark times it on. Its default shape is always timed.
  std::vector<std::string> bench_suites = {"square"};
  /// Whether the benchmark adds cuBLASLt's best algorithm and the floor to the comparison.
  bool bench_against_all = false;
  std::vector<BriefBench> bench_briefly = {};

  /// The kernels of the folder `steps`, in order. They do the first form's job.
  std::vector<Step> steps = {};
  /// The shapes, beside the default one, at which the benchmark times the steps.
  std::vector<Shape> step_shapes = {};

  /// An experiment for the lesson. A run without flags prints it, and the benchmark records it.
  std::function<std::vector<Finding>()> study = {};

  [[nodiscard]] Shape shape_by_default(const Job& job) const {
    return default_shape.empty() ? job.default_shape() : default_shape;
  }
};

/// Every linked chapter, in order.
const std::vector<Chapter>& chapters();

/// Define one of these in a chapter's main.cpp.
struct Registration {
  explicit Registration(Chapter chapter);
};

}  // namespace ladder
