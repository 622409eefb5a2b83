/// @file
/// The few functions of the CUDA driver for which the runtime has no twin, or a slower one.
#pragma once

#include <cudaTypedefs.h>

namespace ladder {

struct Driver {
  PFN_cuCtxGetCurrent_v4000 get_context;
  PFN_cuCtxSetCurrent_v4000 set_context;
  PFN_cuCtxGetId_v12000 get_context_id;
  PFN_cuCtxGetDevResource_v12040 get_context_resource;  ///< Null in a driver from before CUDA 12.4.
  PFN_cuLaunchKernelEx_v11060 launch_kernel;
  PFN_cuTensorMapEncodeTiled_v12000 encode_tensor_map;
};

/// Returns the driver's functions, or null where there is no driver. They are looked up through the
/// runtime, because linking to them would keep a program from starting without one.
const Driver* driver();

}  // namespace ladder
