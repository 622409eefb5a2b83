/// @file
/// Choosing a GPU, and what it can do at best.
#pragma once

#include <string>

#include "common/harness/data/element_type.hpp"

namespace ladder {

/// The GPUs that can run a chapter: the NEEDS of its CMakeLists.txt.
struct Needs {
  int architecture;  ///< The oldest, such as 75 for sm_75.
  /// Whether it is the only one. Code for sm_90a or sm_100a runs on no later architecture.
  bool exactly = false;
};

struct Gpu {
  std::string name;
  int architecture = 0;
  double fp32_flops = 0;    ///< The peak a second, at the highest clock that the driver reports.
  double tensor_flops = 0;  ///< The peak a second of dense 16-bit products.
  double bandwidth = 0;     ///< Bytes a second.

  /// The FLOPs a second of the units that multiply this type.
  [[nodiscard]] double peak_flops(ElementType type) const;

  /// Why this GPU does not meet a chapter's needs, or "" if it does.
  [[nodiscard]] std::string lacks(const Needs& needs) const;
};

/// Why this machine has no GPU to use, and what to do about it; or "" if it has one. Throws if
/// there is too little memory to find out.
std::string why_no_gpu();

/// Makes this device current. Throws, saying what to do, if there is no such GPU or no driver.
/// That error is `unsupported`, unless KERNEL_LADDER_REQUIRE_GPU makes it a failure.
Gpu open_gpu(int index);

/// The current GPU's free memory, less a margin for cuBLAS and the runtime.
double free_bytes();

/// Throws a refusal that gives both figures if `what` needs more memory than is free.
void require_memory(const std::string& what, double needed, double free);

}  // namespace ladder
