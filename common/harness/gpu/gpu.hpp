/// @file
/// Choosing a GPU, and what it can do at best.
#pragma once

#include <string>

#include "common/harness/chapter.hpp"

namespace ladder {

struct Gpu {
  std::string name;
  int architecture = 0;
  double fp32_flops = 0;    ///< A second, at the highest clock that the driver reports.
  double tensor_flops = 0;  ///< The same for dense 16-bit products.
  double bandwidth = 0;     ///< Bytes a second.

  [[nodiscard]] double peak_flops(ElementType type) const {
    if (is_fp8(type)) return 2 * tensor_flops;
    return type == ElementType::fp32 ? fp32_flops : tensor_flops;
  }

  /// What the chapter needs that this GPU lacks, or "" if it can run.
  [[nodiscard]] std::string lacks(const Folder& chapter) const;
};

/// Why this machine has no GPU to use, and what to do about it; or "" if it has one.
std::string why_no_gpu();

/// Makes this device current. Throws, saying what to do, if there is no such GPU or no driver.
Gpu open_gpu(int index);

/// The current GPU's free memory, less a margin for cuBLAS and the runtime.
double free_bytes();

/// Throws a refusal that gives both figures if `what` needs more memory than is free.
void require_memory(const std::string& what, double needed, double free);

}  // namespace ladder
