/// @file
/// An estimate of how long a choice takes, good enough to rank the choices.
#pragma once

#include "choice.hpp"
#include "coefficients.hpp"

namespace ladder::production {

/// Estimates the choice's time in microseconds. A kernel with a fixed tile gets infinity, because
/// it is a candidate only where there is no other.
double estimate_us(const Coefficients& fitted, const Problem& problem, const Choice& choice);

/// Returns the factor by which the choice's estimate is multiplied for the ranking. A near tie goes
/// to chapter 14 where that reads the weights once, in one wave, with at most two consumers. The
/// fit's times are without PDL, from which that kernel gains about 0.4 µs more than the others,
/// and a little more in a long product.
double discount(const Problem& problem, const Choice& choice);

}  // namespace ladder::production
