#pragma once

#include "common/core/context.hpp"
#include "common/core/tiling.hpp"
#include "common/jobs/add_bias/arguments.hpp"

namespace ladder::bias {

/// y = x + bias, at any size and stride.
Status add_bias(const AddBias& args, const Context& context);

Tiling tiling();

}  // namespace ladder::bias
