// The unknowns are the logarithms of the factors by which the coefficients change, which keeps the
// coefficients positive and puts them all on one scale. An estimate's error is log(estimate /
// time). The method is Levenberg-Marquardt, with the weights worked out anew before each step.

#include "bench/fit/least_squares.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/harness/time/statistics.hpp"

namespace ladder::fit {
namespace {

using Vector = std::vector<double>;
using Vectors = std::vector<Vector>;

/// A variant's weight is (best time / its time) to this power: 0.68 if it is 10% slower.
constexpr double closeness_power = 4;
/// An error that is further than this from its shape's median counts linearly, and not as a square
/// (Huber's loss), so that a few wild times cannot steer the fit.
constexpr double outlier_error = 0.04;
/// An error that all of a shape's variants share changes no choice, so it has only this weight.
constexpr double shared_error_weight = 0.05;
/// A slight pull towards the start keeps the coefficients that the data hardly fix from drifting.
constexpr double start_weight = 1e-6;

/// A term that loses every `max` has no slope, so a descent alone would never find it. The search
/// therefore starts again several times, with each coefficient moved by up to this factor.
constexpr int restarts = 8;
constexpr double restart_factor = 4;
/// A restart's result is kept only if its sum of squares is below this share of the best so far.
constexpr double clearly_better = 0.98;

constexpr int most_steps = 60;
constexpr double longest_step = 0.5;
constexpr double settled_step = 1e-3;
constexpr double most_damping = 1e3;

double dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Vector errors_of(const Contest& contest, const Values& values) {
  Vector errors;
  errors.reserve(contest.timed.size());
  for (const auto& [candidate, time_us] : contest.timed) {
    errors.push_back(std::log(candidate.estimate_us(values) / time_us));
  }
  return errors;
}

/// Weighs a contest's variants, with a sum of 1. A variant matters if it is near the best by its
/// time, because it should be chosen, or by its estimate, because it might be.
Vector weights_of(const Contest& contest, const Values& values) {
  const Vector errors = errors_of(contest, values);
  const double usual_error = median(errors);
  Vector estimates;
  for (const auto& one : contest.timed) estimates.push_back(one.candidate.estimate_us(values));
  const double lowest = std::ranges::min(estimates);

  Vector weights;
  for (std::size_t i = 0; i < errors.size(); ++i) {
    const double closeness =
        std::max(contest.timed[0].time_us / contest.timed[i].time_us, lowest / estimates[i]);
    const double huber = outlier_error / std::max(outlier_error, std::abs(errors[i] - usual_error));
    weights.push_back(std::pow(closeness, closeness_power) * huber);
  }
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= sum;
  return weights;
}

/// An Objective gives the residuals whose sum of squares the fit makes small.
struct Objective {
  std::vector<const Contest*> contests;
  Values start;
  std::vector<std::size_t> free = {};  ///< For each unknown, the index of its coefficient.
  Vectors weights = {};

  [[nodiscard]] Values values_at(const Vector& unknowns) const {
    Values values = start;
    for (std::size_t i = 0; i < free.size(); ++i) values[free[i]] *= std::exp(unknowns[i]);
    return values;
  }

  void reweigh(const Vector& unknowns) {
    const Values values = values_at(unknowns);
    weights.clear();
    for (const Contest* contest : contests) weights.push_back(weights_of(*contest, values));
  }

  [[nodiscard]] Vector residuals(const Vector& unknowns) const {
    const Values values = values_at(unknowns);
    const double share = 1.0 / contests.size();
    Vector all;
    for (std::size_t c = 0; c < contests.size(); ++c) {
      const Vector errors = errors_of(*contests[c], values);
      const double shared = dot(errors, weights[c]);
      all.push_back(std::sqrt(share * shared_error_weight) * shared);
      for (std::size_t i = 0; i < errors.size(); ++i) {
        all.push_back(std::sqrt(share * weights[c][i]) * (errors[i] - shared));
      }
    }
    for (const double unknown : unknowns) all.push_back(std::sqrt(start_weight) * unknown);
    return all;
  }

  [[nodiscard]] double cost(const Vector& unknowns) const {
    const Vector all = residuals(unknowns);
    return dot(all, all);
  }
};

/// The normal equations are JᵀJ · step = −Jᵀr, for residuals r and their Jacobian J.
struct NormalEquations {
  Vectors matrix;
  Vector right;

  NormalEquations(const Objective& objective, const Vector& unknowns, const Vector& residuals) {
    constexpr double nudge = 1e-5;
    Vectors columns;
    for (std::size_t i = 0; i < unknowns.size(); ++i) {
      Vector nudged = unknowns;
      nudged[i] += nudge;
      Vector& column = columns.emplace_back(objective.residuals(nudged));
      for (std::size_t r = 0; r < column.size(); ++r)
        column[r] = (column[r] - residuals[r]) / nudge;
    }
    matrix.assign(columns.size(), Vector(columns.size()));
    for (std::size_t i = 0; i < columns.size(); ++i) {
      right.push_back(-dot(columns[i], residuals));
      for (std::size_t j = 0; j <= i; ++j)
        matrix[i][j] = matrix[j][i] = dot(columns[i], columns[j]);
    }
  }

  /// Solves them with `damping` added to the diagonal, which shortens the step and turns it
  /// downhill. The matrix is positive definite, so Gauss-Jordan elimination needs no pivoting.
  [[nodiscard]] Vector solve(double damping) const {
    Vectors a = matrix;
    Vector x = right;
    const std::size_t size = x.size();
    for (std::size_t i = 0; i < size; ++i) a[i][i] += damping;
    for (std::size_t pivot = 0; pivot < size; ++pivot) {
      for (std::size_t row = 0; row < size; ++row) {
        if (row == pivot) continue;
        const double factor = a[row][pivot] / a[pivot][pivot];
        for (std::size_t col = pivot; col < size; ++col) a[row][col] -= factor * a[pivot][col];
        x[row] -= factor * x[pivot];
      }
    }
    for (std::size_t i = 0; i < size; ++i) x[i] /= a[i][i];
    return x;
  }
};

/// Raises the damping until a step lowers the sum of squares, and takes that step. Returns the most
/// that an unknown moved, which is 0 if no step helps.
double take_step(const Objective& objective, Vector& unknowns, double& damping) {
  const Vector before = objective.residuals(unknowns);
  const NormalEquations equations(objective, unknowns, before);
  while (damping < most_damping) {
    Vector moved = equations.solve(damping);
    double length = 0;
    for (std::size_t i = 0; i < moved.size(); ++i) {
      length = std::max(length, std::abs(moved[i]));
      moved[i] += unknowns[i];
    }
    if (length <= longest_step && objective.cost(moved) < dot(before, before)) {
      unknowns = moved;
      damping /= 4;
      return length;
    }
    damping *= 4;
  }
  return 0;
}

/// Moves the unknowns to the nearest minimum, and returns the sum of squares there.
double descend(Objective& objective, Vector& unknowns) {
  double damping = 1e-3;
  for (int step = 0; step < most_steps; ++step) {
    objective.reweigh(unknowns);
    if (take_step(objective, unknowns, damping) < settled_step) break;
  }
  return objective.cost(unknowns);
}

/// Whether any fitted estimate changes when this coefficient is made much larger or much smaller.
bool matters(std::size_t index, const Values& start, const std::vector<Contest>& contests) {
  Values larger = start;
  Values smaller = start;
  larger[index] *= restart_factor * restart_factor;
  smaller[index] /= restart_factor * restart_factor;
  return std::ranges::any_of(contests, [&](const Contest& contest) {
    return !contest.held_out && errors_of(contest, larger) != errors_of(contest, smaller);
  });
}

}  // namespace

Values fit_coefficients(const std::vector<Contest>& contests, const Values& start,
                        const std::vector<Contest>& settled) {
  Objective objective{{}, start};
  for (const Contest& contest : contests) {
    if (!contest.held_out) objective.contests.push_back(&contest);
  }
  for (std::size_t i = 0; i < start.size(); ++i) {
    if (matters(i, start, contests) && !matters(i, start, settled)) objective.free.push_back(i);
  }
  if (objective.free.empty()) return start;

  Vector best(objective.free.size());
  double lowest = descend(objective, best);
  Random random(1);
  for (int restart = 0; restart < restarts; ++restart) {
    Vector unknowns = best;
    for (double& one : unknowns) one += (2 * random.fraction() - 1) * std::log(restart_factor);
    if (const double cost = descend(objective, unknowns); cost < clearly_better * lowest) {
      best = unknowns;
      lowest = cost;
    }
  }

  // A coefficient that gains nothing by having moved goes back to its start.
  objective.reweigh(best);
  for (std::size_t i = 0; i < best.size(); ++i) {
    Vector unmoved = best;
    unmoved[i] = 0;
    if (objective.cost(unmoved) <= objective.cost(best)) best = unmoved;
  }
  return objective.values_at(best);
}

}  // namespace ladder::fit
