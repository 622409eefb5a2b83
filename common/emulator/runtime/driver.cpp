/// @file
/// The driver's one context, which is always current, and the look-up of its calls by name.

#include <cuda.h>

#include "common/emulator/runtime/calls.hpp"

namespace ladder::emulator {
namespace {

CUcontext the_context() {
  static int identity = 0;
  return reinterpret_cast<CUcontext>(&identity);
}

void* driver_call_named(std::string_view name) {
  if (name == "cuCtxGetCurrent") return reinterpret_cast<void*>(cuCtxGetCurrent);
  if (name == "cuCtxSetCurrent") return reinterpret_cast<void*>(cuCtxSetCurrent);
  if (name == "cuCtxGetId") return reinterpret_cast<void*>(cuCtxGetId);
  if (name == "cuCtxGetDevResource") return reinterpret_cast<void*>(cuCtxGetDevResource);
  if (name == "cuLaunchKernelEx") return reinterpret_cast<void*>(cuLaunchKernelEx);
  if (name == "cuTensorMapEncodeTiled") return reinterpret_cast<void*>(cuTensorMapEncodeTiled);
  return nullptr;
}

}  // namespace

extern "C" {

// The driver's codes for success and for an invalid value are the runtime's.

CUresult cuInit(unsigned /*Flags*/) { return CUDA_SUCCESS; }

CUresult cuGetErrorString(CUresult error, const char** pStr) {
  return static_cast<CUresult>(answer(pStr, cudaGetErrorString(static_cast<cudaError_t>(error))));
}

CUresult cuCtxGetCurrent(CUcontext* pctx) {
  return static_cast<CUresult>(answer(pctx, the_context()));
}

CUresult cuCtxSetCurrent(CUcontext /*ctx*/) { return CUDA_SUCCESS; }

CUresult cuCtxGetId(CUcontext /*ctx*/, unsigned long long* ctxId) {
  return static_cast<CUresult>(answer(ctxId, 1ULL));
}

CUresult cuCtxGetDevResource(CUcontext /*hCtx*/, CUdevResource* resource, CUdevResourceType type) {
  if (type != CU_DEV_RESOURCE_TYPE_SM) return CUDA_ERROR_INVALID_RESOURCE_TYPE;
  CUdevResource all{};
  all.type = type;
  all.sm.smCount = sm_count;
  return static_cast<CUresult>(answer(resource, all));
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** funcPtr,
                                             unsigned /*cudaVersion*/, unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* driverStatus) {
  void* call = driver_call_named(symbol);
  if (call == nullptr) return static_cast<cudaError_t>(ladder_missing_call(symbol));
  if (driverStatus != nullptr) *driverStatus = cudaDriverEntryPointSuccess;
  return answer(funcPtr, call);
}

cudaError_t cudaGetDriverEntryPoint(const char* symbol, void** funcPtr, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* driverStatus) {
  return cudaGetDriverEntryPointByVersion(symbol, funcPtr, CUDART_VERSION, flags, driverStatus);
}
}

}  // namespace ladder::emulator
