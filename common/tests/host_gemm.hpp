/// @file
/// A product on the host, for the tests of the checker.
#pragma once

#include "common/harness/job.hpp"

namespace ladder {

/// A host "kernel" with fp32 accumulation, for a test to spoil.
Status host_gemm(const Call& call, const Context& context = {});

}  // namespace ladder
