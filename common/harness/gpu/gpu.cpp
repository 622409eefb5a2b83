#include "common/harness/gpu/gpu.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/core/device.hpp"
#include "common/harness/errors.hpp"
#include "common/harness/gpu/absence.hpp"

namespace ladder {
namespace {

constexpr double gib = 1 << 30;

int fp32_flops_per_clock(int architecture) { return architecture <= 80 ? 128 : 256; }

/// The FLOPs of one SM's tensor cores in each clock. GeForce cards reach half of this with fp32
/// accumulation.
int tensor_flops_per_clock(int architecture) {
  if (architecture == 80 || architecture == 87) return 2048;
  if (architecture == hopper) return 4096;
  return architecture < 100 || architecture / 10 == 12 ? 1024 : 8192;
}

std::string describe(const Needs& needs) {
  if (!needs.exactly) return fmt::format("sm_{} or later", needs.architecture);
  if (needs.architecture == hopper) return "a Hopper GPU (sm_90a: H100, H200)";
  return fmt::format("an sm_{0} GPU (sm_{0}a code runs on no other)", needs.architecture);
}

}  // namespace

std::string why_no_gpu() {
  int count = 0;
  const cudaError_t error = cudaGetDeviceCount(&count);
  if (error == cudaSuccess) return "";
  if (error == cudaErrorMemoryAllocation) require(error, "starting");
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) {
    return "no NVIDIA driver was found. On a machine with an NVIDIA GPU, install its driver and "
           "check that nvidia-smi runs; in a container, start it with --gpus all";
  }
  if (error == cudaErrorInsufficientDriver) {
    return fmt::format(
        "the NVIDIA driver supports CUDA {}.{}, and this program was built with CUDA {}.{}. Update "
        "the driver, or build with a toolkit that it supports (12.8 or later)",
        driver / 1000, driver / 10 % 100, CUDART_VERSION / 1000, CUDART_VERSION / 10 % 100);
  }
  return fmt::format("no usable GPU ({}). Check nvidia-smi and CUDA_VISIBLE_DEVICES",
                     cudaGetErrorString(error));
}

double Gpu::peak_flops(ElementType type) const {
  switch (type) {
    case ElementType::fp32:
    case ElementType::int32:
      return fp32_flops;
    case ElementType::fp16:
    case ElementType::bf16:
      return tensor_flops;
    case ElementType::e4m3fn:
    case ElementType::e4m3fnuz:
      break;
  }
  return 2 * tensor_flops;
}

std::string Gpu::lacks(const Needs& needs) const {
  if (needs.exactly ? architecture == needs.architecture : architecture >= needs.architecture) {
    return "";
  }
  return fmt::format("needs {}; {} is sm_{}", describe(needs), name, architecture);
}

Gpu open_gpu(int index) {
  int count = 0;
  const cudaError_t counted = cudaGetDeviceCount(&count);
  if (counted != cudaSuccess) {
    const std::string reason = why_no_gpu();
    if (!means_no_gpu(counted)) throw Error(Exit::wrong, reason);
    if (gpu_required()) throw Error(Exit::wrong, "KERNEL_LADDER_REQUIRE_GPU is set, but " + reason);
    throw Error(Exit::unsupported, reason);
  }
  if (index >= count) {
    throw Error(Exit::refused, fmt::format("there is no device {}: this machine has {}, numbered "
                                           "from 0",
                                           index, count));
  }
  require(cudaSetDevice(index), "opening the GPU");
  cudaDeviceProp properties{};
  require(cudaGetDeviceProperties(&properties, index), "reading the GPU's properties");
  const Device& device = current_device();
  const double sm_clocks = device.sm_count * device.clock_ghz * 1e9;
  return {.name = properties.name,
          .architecture = device.architecture,
          .fp32_flops = sm_clocks * fp32_flops_per_clock(device.architecture),
          .tensor_flops = sm_clocks * tensor_flops_per_clock(device.architecture),
          .bandwidth = device.memory_bytes_per_ns * 1e9};
}

double free_bytes() {
  constexpr double margin = gib / 4;
  std::size_t free = 0;
  std::size_t total = 0;
  require(cudaMemGetInfo(&free, &total), "reading the GPU's free memory");
  return std::max(0.0, static_cast<double>(free) - margin);
}

void require_memory(const std::string& what, double needed, double free) {
  if (needed <= free) return;
  throw Error(Exit::refused,
              fmt::format("{} needs {:.2f} GiB of GPU memory, reference included, and {:.2f} GiB "
                          "is free",
                          what, needed / gib, free / gib));
}

}  // namespace ladder
