#include "common/harness/check/testbed.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/harness/errors.hpp"

namespace ladder {
namespace {

template <typename T>
T at_or_default(const std::vector<T>& values, std::size_t index) {
  return index < values.size() ? values[index] : T{};
}

/// Takes the next of the case's layouts for this operand. An input that only the baseline reads is
/// packed, and takes none.
Layout layout_for(const OperandSpec& spec, const Case& test, std::size_t& index) {
  return spec.for_baseline ? Layout{} : at_or_default(test.layouts, index++);
}

/// References are computed in fp64 and kept in fp32, whose rounding the tolerances allow for.
OperandSpec as_reference(OperandSpec spec) {
  spec.type = ElementType::fp32;
  return spec;
}

/// A workspace as a matrix of bytes, which gives it guard bands.
OperandSpec workspace_spec(std::size_t bytes) {
  return {"the workspace", ElementType::e4m3fn,
          static_cast<int>(ceil_div(bytes, allocation_alignment)), allocation_alignment};
}

std::vector<View> views_of(const std::vector<Operand>& operands) {
  std::vector<View> views(operands.size());
  std::ranges::transform(operands, views.begin(), &Operand::view);
  return views;
}

}  // namespace

Testbed::Testbed(const Job& job, const Case& test, const Tiling& tiling, Place place,
                 std::uint64_t seed)
    : job_(job),
      shape_(test.shape),
      tiling_(tiling),
      place_(place),
      own_tolerance_(test.tolerance) {
  std::size_t index = 0;
  for (const OperandSpec& spec : job.inputs(shape_)) {
    inputs_.emplace_back(place, spec, layout_for(spec, test, index));
  }
  for (const OperandSpec& spec : job.outputs(shape_)) {
    outputs_.emplace_back(place, spec, layout_for(spec, test, index));
    expected_.emplace_back(place, as_reference(spec), Layout{});
  }
  lend_workspace(test.workspace);
  refill(test.fills, test.indices, seed);
}

void Testbed::lend_workspace(Case::Workspace kind) {
  using Kind = Case::Workspace;
  const std::size_t bytes = job_.workspace_bytes(shape_) / (kind == Kind::too_small ? 8 : 1);
  if (bytes == 0 || kind == Kind::none) return;
  if (kind == Kind::overlapping_input) {
    const Allocation& memory = inputs_.back().memory();
    lent_ = {memory.data(), memory.size()};
    return;
  }
  workspace_.emplace(place_, workspace_spec(bytes),
                     Layout{.offset = kind == Kind::misaligned ? 2 : 0});
  lent_ = {static_cast<std::byte*>(workspace_->view().data), bytes};
}

double Testbed::bytes_needed(const Job& job, const Case& test) {
  auto bytes = static_cast<double>(job.workspace_bytes(test.shape));
  std::size_t index = 0;
  for (const OperandSpec& spec : job.inputs(test.shape)) {
    bytes += Operand::bytes_needed(spec, layout_for(spec, test, index));
  }
  for (const OperandSpec& spec : job.outputs(test.shape)) {
    bytes += Operand::bytes_needed(spec, layout_for(spec, test, index)) +
             Operand::bytes_needed(as_reference(spec), {});
  }
  return bytes;
}

Call Testbed::call() const { return {views_of(inputs_), views_of(outputs_), lent_}; }

Tolerance Testbed::tolerance(std::size_t output) const {
  return own_tolerance_.value_or(job_.tolerance(shape_, output, simple_));
}

Comparison Testbed::compare_within(Tolerance other) const {
  return compare_elements(place_, outputs_[0].view(), expected_[0].view(), other);
}

void Testbed::refill(const std::vector<Fill>& fills, const Indices& indices, std::uint64_t seed) {
  fills_ = fills;
  indices_ = indices.empty() ? job_.indices(shape_) : indices;
  seed_ = seed;
  simple_ = true;
  const std::vector<OperandSpec> specs = job_.inputs(shape_);
  std::size_t lists = 0;
  for (std::size_t i = 0; i < inputs_.size() && !specs[i].for_baseline; ++i) {
    inputs_[i].poison();
    if (specs[i].type == ElementType::int32) {
      inputs_[i].assign(at_or_default(indices_, lists++));
      continue;
    }
    const Fill fill = at_or_default(fills, i);
    simple_ = simple_ && fill.kind != Fill::Kind::normal;
    inputs_[i].fill(fill, seed * inputs_.size() + i);
  }
  job_.prepare(place_, call());
  input_checksums_.resize(inputs_.size());
  std::ranges::transform(inputs_, input_checksums_.begin(), &Operand::checksum);
  job_.reference(place_, {views_of(inputs_), views_of(expected_)});
  synchronize(place_);
}

void Testbed::poison_outputs(cudaStream_t stream) const {
  for (const Operand& output : outputs_) output.poison(stream);
  if (workspace_) workspace_->poison(stream);
}

bool Testbed::outputs_untouched() const {
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const View& got = outputs_[i].view();
    if (compare_elements(place_, got, expected_[i].view(), {}).unwritten != got.count())
      return false;
    if (outputs_[i].first_stray_write()) return false;
  }
  return true;
}

Verdict Testbed::check(const Kernel& kernel, const Context& context) {
  poison_outputs(context.stream);
  return judge(kernel.launch(call(), context));
}

Verdict Testbed::judge(Status status) { return judge_outputs(status, outputs_.size()); }

Verdict Testbed::judge_outputs(Status status, std::size_t count) {
  const bool refused = status.code == Status::Code::refused;
  if (!refused) require(status, "launching the kernel");
  synchronize(place_);

  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (inputs_[i].checksum() == input_checksums_[i]) continue;
    refill(fills_, indices_, seed_);
    return Verdict::failure(fmt::format("the kernel changed its input {}", inputs_[i].name()));
  }
  if (refused) {
    if (outputs_untouched()) return {Verdict::Outcome::refused, status.message};
    return Verdict::failure(fmt::format("it wrote, and then refused: {}", status.message));
  }

  if (workspace_ && workspace_->first_stray_write()) {
    return Verdict::failure("the kernel wrote outside its workspace");
  }

  job_.second_reference(place_, call(), views_of(expected_));
  Verdict verdict;
  // The outputs are checked from last to first. In a job of two steps that is the order in which
  // they are computed, and it leaves the first output's error in the verdict.
  for (std::size_t i = count; i-- > 0;) {
    const View& got = outputs_[i].view();
    const View& expected = expected_[i].view();
    const Comparison comparison = compare_elements(place_, got, expected, tolerance(i));
    verdict.error = comparison.relative_error();
    if (comparison.bad() > 0) {
      const auto [row, col] = got.position(comparison.first_bad);
      verdict.first_wrong =
          static_cast<const std::byte*>(got.data) + (row * got.stride + col) * size_of(got.type);
      verdict.detail = fmt::format(
          "in {}, {}", outputs_[i].name(),
          explain_failure(place_, got, expected, tolerance(i), tiling_.block_m, tiling_.block_n));
    } else if (const auto offset = outputs_[i].first_stray_write()) {
      verdict.detail = fmt::format(
          "the kernel wrote outside {} ({}x{}, row stride {}), first at {} elements from its start",
          outputs_[i].name(), got.rows, got.cols, got.stride, *offset);
    } else {
      continue;
    }
    verdict.outcome = Verdict::Outcome::failed;
    break;
  }
  return verdict;
}

Verdict Testbed::check_baseline(const Kernel& baseline) {
  constexpr double roundings = 8;
  poison_outputs();
  Verdict verdict = judge_outputs(baseline.launch(call(), {}), 1);
  if (verdict.failed() && verdict.error <= roundings * tolerance(0).relative) {
    return {.error = verdict.error};
  }
  return verdict;
}

}  // namespace ladder
