/// @file
/// The warm-ups' operations. They only ever run on the emulator, so their references are loops on
/// the host, and they have no baseline and no sweep.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <list>
#include <utility>

#include "learn/grader/tasks.hpp"

namespace ladder::learn {
namespace {

constexpr int histogram_bins = 64;

/// What tells one plain job from another. A vector is a matrix of one row.
struct Recipe {
  std::string_view pattern;
  /// The inputs, and last the one output.
  std::function<std::vector<OperandSpec>(int rows, int cols)> operands;
  std::function<void(const std::vector<View>& inputs, const View& output)> reference;
  Tolerance tolerance = {};
};

class PlainJob : public Job {
 public:
  explicit PlainJob(Recipe recipe) : recipe_(std::move(recipe)) {}

  [[nodiscard]] std::string_view operation() const override { return "plain"; }
  [[nodiscard]] ElementType type() const override { return inputs({1})[0].type; }
  [[nodiscard]] std::string_view shape_pattern() const override { return recipe_.pattern; }
  [[nodiscard]] Shape default_shape() const override { return {1}; }
  [[nodiscard]] std::map<std::string, std::vector<Shape>> suites() const override { return {}; }

  [[nodiscard]] std::vector<OperandSpec> inputs(const Shape& shape) const override {
    std::vector<OperandSpec> all = operands(shape);
    all.pop_back();
    return all;
  }
  [[nodiscard]] std::vector<OperandSpec> outputs(const Shape& shape) const override {
    return {operands(shape).back()};
  }

  /// Each element counts as one multiply-add.
  [[nodiscard]] double flops(const Shape& shape) const override {
    const OperandSpec x = inputs(shape)[0];
    return 2.0 * x.rows * x.cols;
  }
  [[nodiscard]] double emulated_flops(const Shape& shape, const Tiling& /*tiling*/) const override {
    return flops(shape);
  }

  void reference(Place /*place*/, const Call& call) const override {
    recipe_.reference(call.inputs, call.outputs[0]);
  }
  [[nodiscard]] Tolerance tolerance(const Shape& /*shape*/, std::size_t /*output*/,
                                    bool /*simple*/) const override {
    return recipe_.tolerance;
  }

  [[nodiscard]] Kernel baseline() const override {
    return {"none", [](const Call&, const Context&) { return Status::refused("no baseline"); }};
  }
  [[nodiscard]] std::vector<Case> sweep(const Tiling& /*tiling*/,
                                        std::uint64_t /*seed*/) const override {
    return {};
  }

 private:
  [[nodiscard]] std::vector<OperandSpec> operands(const Shape& shape) const {
    return recipe_.operands(shape.size() == 1 ? 1 : shape[0], shape.back());
  }

  Recipe recipe_;
};

/// Makes a task of a recipe, and of a function that calls an answer with the operands.
template <typename Solve>
Task plain_task(Recipe recipe,
                void (*pass)(Solve* solve, const std::vector<View>& inputs, const View& output)) {
  static std::list<PlainJob> jobs;
  return {&jobs.emplace_back(std::move(recipe)), &typeid(Solve),
          [pass](void (*solve)(), const Call& call, const Context& /*context*/) {
            pass(reinterpret_cast<Solve*>(solve), call.inputs, call.outputs[0]);
            return Status::of(cudaGetLastError());
          }};
}

OperandSpec floats(std::string_view name, int rows, int cols) {
  return {name, ElementType::fp32, rows, cols};
}

float* data_of(const View& view) { return static_cast<float*>(view.data); }

void clear(const View& view) { std::fill_n(data_of(view), view.count(), 0.0F); }

/// Sets each element of `output` to `value(row, col)`.
void tabulate(const View& output, const std::function<double(int row, int col)>& value) {
  for (std::int64_t i = 0; i < output.count(); ++i) {
    const Position at = output.position(i);
    output.set(at, static_cast<float>(value(at.row, at.col)));
  }
}

using OnVector = void(const float* x, float* out, int n);
template <typename T>
using OnMatrix = void(const T* x, T* out, int rows, int cols);

template <typename T>
void pass_matrix(OnMatrix<T>* solve, const std::vector<View>& in, const View& out) {
  solve(static_cast<const T*>(in[0].data), static_cast<T*>(out.data), in[0].rows, in[0].cols);
}

Task map_task() {
  return plain_task<OnVector>(
      {"N", [](int, int n) { return std::vector{floats("x", 1, n), floats("y", 1, n)}; },
       [](const auto& in, const View& y) {
         tabulate(y, [&](int, int i) { return 2.0 * in[0].get({0, i}) + 1; });
       }},
      [](OnVector* solve, const std::vector<View>& in, const View& y) {
        solve(data_of(in[0]), data_of(y), y.cols);
      });
}

Task bias_task() {
  using Solve = void(const float* x, const float* bias, float* out, int rows, int cols);
  return plain_task<Solve>(
      {"ROWSxCOLS",
       [](int rows, int cols) {
         return std::vector{floats("x", rows, cols), floats("bias", 1, cols),
                            floats("out", rows, cols)};
       },
       [](const auto& in, const View& out) {
         tabulate(out,
                  [&](int row, int col) { return in[0].get({row, col}) + in[1].get({0, col}); });
       }},
      [](Solve* solve, const std::vector<View>& in, const View& out) {
        solve(data_of(in[0]), data_of(in[1]), data_of(out), out.rows, out.cols);
      });
}

template <typename T>
Task transpose_task(ElementType type) {
  return plain_task<OnMatrix<T>>(
      {"ROWSxCOLS",
       [type](int rows, int cols) {
         return std::vector<OperandSpec>{{"x", type, rows, cols}, {"out", type, cols, rows}};
       },
       [](const auto& in, const View& out) {
         tabulate(out, [&](int row, int col) { return in[0].get({col, row}); });
       }},
      pass_matrix<T>);
}

/// The tolerance allows for adding the exercises' few thousand floats in any order.
Task sum_task() {
  return plain_task<OnVector>(
      {"N",
       [](int, int n) { return std::vector{floats("x", 1, n), floats("total", 1, 1)}; },
       [](const auto& in, const View& total) {
         double sum = 0;
         for (int i = 0; i < in[0].cols; ++i) sum += in[0].get({0, i});
         total.set({0, 0}, static_cast<float>(sum));
       },
       {.relative = 1e-5, .absolute = 1e-3}},
      [](OnVector* solve, const std::vector<View>& in, const View& total) {
        clear(total);
        solve(data_of(in[0]), data_of(total), in[0].cols);
      });
}

/// The harness has no integers, so the counts lie in an operand of floats, and are converted there.
Task histogram_task() {
  using Solve = void(const float* x, int* counts, int n);
  return plain_task<Solve>(
      {"N",
       [](int, int n) {
         return std::vector{floats("x", 1, n), floats("counts", 1, histogram_bins)};
       },
       [](const auto& in, const View& counts) {
         clear(counts);
         for (int i = 0; i < in[0].cols; ++i) {
           const int bin = static_cast<int>(std::floor(8 * in[0].get({0, i}))) + histogram_bins / 2;
           ++data_of(counts)[std::clamp(bin, 0, histogram_bins - 1)];
         }
       }},
      [](Solve* solve, const std::vector<View>& in, const View& counts) {
        clear(counts);
        solve(data_of(in[0]), static_cast<int*>(counts.data), in[0].cols);
        std::array<int, histogram_bins> integers{};
        std::memcpy(integers.data(), counts.data, sizeof integers);
        tabulate(counts, [&](int, int bin) { return integers[bin]; });
      });
}

/// fp64 holds the exponential of anything below 709, so the reference need not subtract a maximum.
Task softmax_task() {
  return plain_task<OnMatrix<float>>(
      {"ROWSxCOLS",
       [](int rows, int cols) {
         return std::vector{floats("x", rows, cols), floats("out", rows, cols)};
       },
       [](const auto& in, const View& out) {
         const auto power = [&](int row, int col) {
           return std::exp(double{in[0].get({row, col})});
         };
         std::vector<double> sums(out.rows);
         for (int row = 0; row < out.rows; ++row) {
           for (int col = 0; col < out.cols; ++col) sums[row] += power(row, col);
         }
         tabulate(out, [&](int row, int col) { return power(row, col) / sums[row]; });
       },
       {.relative = 1e-4}},
      pass_matrix<float>);
}

}  // namespace

Tasks plain_tasks() {
  return {{"map", map_task()},
          {"bias", bias_task()},
          {"transpose", transpose_task<float>(ElementType::fp32)},
          {"transpose_bytes", transpose_task<std::uint8_t>(ElementType::e4m3fn)},
          {"sum", sum_task()},
          {"histogram", histogram_task()},
          {"softmax", softmax_task()}};
}

}  // namespace ladder::learn
