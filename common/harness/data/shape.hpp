/// @file
/// Problem sizes, as people type them and as the named suites list them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ladder {

/// {M, N, K} for a GEMM.
using Shape = std::vector<int>;

/// Reads sizes separated by `x`, `X`, `×`, `*`, commas or spaces. `pattern`, such as "MxNxK", says
/// how many there must be. Throws a refusal that names what is wrong.
Shape parse_shape(std::string_view text, std::string_view pattern);

/// Writes a shape as "64x128x32".
std::string to_string(const Shape& shape);

}  // namespace ladder
