#include "common/core/function.hpp"

#include <array>
#include <limits>

#include "common/core/driver.hpp"

namespace ladder {

Status Function::prepare(const Grid& grid) {
  const Device& device = current_device();
  if (device_ != &device) {
    cudaFunction_t handle = nullptr;
    if (const Status found = Status::of(cudaGetFuncBySymbol(&handle, kernel_)); !found.ok()) {
      return found;
    }
    device_ = &device;
    handle_ = handle;
    opted_in_ = false;
  }
  if (grid.shared_bytes <= shared_bytes_without_opt_in) return {};
  if (grid.shared_bytes > static_cast<std::size_t>(device.max_shared_bytes)) {
    return Status::unsupported("the kernel needs more shared memory than this GPU has");
  }
  if (opted_in_) return {};
  const Status status = Status::of(cudaFuncSetAttribute(
      kernel_, cudaFuncAttributeMaxDynamicSharedMemorySize, device.max_shared_bytes));
  opted_in_ = status.ok();
  return status;
}

Status Function::launch(const Grid& grid, cudaStream_t stream, void** arguments) {
  if (grid.blocks > std::numeric_limits<int>::max()) {
    return Status::refused("the problem needs more than 2^31-1 blocks");
  }
  if (const Status status = prepare(grid); !status.ok()) return status;

  std::array<CUlaunchAttribute, 2> attributes{};
  CUlaunchConfig config{.gridDimX = static_cast<unsigned>(grid.blocks),
                        .gridDimY = 1,
                        .gridDimZ = 1,
                        .blockDimX = static_cast<unsigned>(grid.threads),
                        .blockDimY = 1,
                        .blockDimZ = 1,
                        .sharedMemBytes = static_cast<unsigned>(grid.shared_bytes),
                        .hStream = stream,
                        .attrs = attributes.data(),
                        .numAttrs = 0};
  const auto add = [&](CUlaunchAttributeID id) -> CUlaunchAttributeValue& {
    attributes[config.numAttrs].id = id;
    return attributes[config.numAttrs++].value;
  };
  if (grid.cluster > 1) {
    add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim = {unsigned(grid.cluster), 1, 1};
  }
  if (grid.dependent) {
    add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
        .programmaticStreamSerializationAllowed = 1;
  }
  // The driver and the runtime give their errors the same numbers.
  return Status::of(
      static_cast<cudaError_t>(driver()->launch_kernel(&config, handle_, arguments, nullptr)));
}

int Function::resident_blocks(const Grid& grid) {
  if (!prepare(grid).ok()) return 0;
  int count = 0;
  if (grid.cluster == 1) {
    const cudaError_t error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        &count, kernel_, grid.threads, grid.shared_bytes);
    return error == cudaSuccess ? count * device_->sm_count : 0;
  }
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {unsigned(grid.cluster), 1, 1};
  const cudaLaunchConfig_t one_cluster{
      dim3(grid.cluster), dim3(grid.threads), grid.shared_bytes, nullptr, &cluster, 1};
  const cudaError_t error = cudaOccupancyMaxActiveClusters(&count, kernel_, &one_cluster);
  return error == cudaSuccess ? count * grid.cluster : 0;
}

}  // namespace ladder
