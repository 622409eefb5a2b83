/// @file
/// Streams and events. All work runs at once, in the order of the calls, so there is nothing to
/// wait for and nothing to time.

#include <cmath>
#include <cstdio>
#include <utility>

#include "common/emulator/runtime/calls.hpp"

struct CUstream_st {};
struct CUevent_st {
  bool recorded = false;
};

namespace ladder::emulator {
namespace {

CUevent_st& event_behind(cudaEvent_t event) {
  if (event == nullptr)
    throw Refusal(cudaErrorInvalidResourceHandle, "this event was never created");
  return *event;
}

}  // namespace

extern "C" {

cudaError_t cudaDeviceSynchronize() { return serve(synchronise); }

cudaError_t cudaStreamCreate(cudaStream_t* pStream) { return answer(pStream, new CUstream_st); }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* pStream, unsigned /*flags*/) {
  return cudaStreamCreate(pStream);
}
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* pStream, unsigned /*flags*/,
                                         int /*priority*/) {
  return cudaStreamCreate(pStream);
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return serve([&] { delete stream; });
}
cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) { return cudaDeviceSynchronize(); }
cudaError_t cudaStreamQuery(cudaStream_t /*stream*/) { return cudaDeviceSynchronize(); }
cudaError_t cudaStreamWaitEvent(cudaStream_t /*stream*/, cudaEvent_t event, unsigned /*flags*/) {
  return serve([&] { event_behind(event); });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t /*stream*/, cudaHostFn_t fn, void* userData) {
  return serve([&] {
    synchronise();
    fn(userData);
  });
}
cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback,
                                  void* userData, unsigned /*flags*/) {
  return serve([&] {
    synchronise();
    callback(stream, cudaSuccess, userData);
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return answer(event, new CUevent_st); }
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return cudaEventCreate(event);
}
cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return serve([&] { delete &event_behind(event); });
}
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t /*stream*/) {
  return serve([&] { event_behind(event).recorded = true; });
}
cudaError_t cudaEventSynchronize(cudaEvent_t /*event*/) { return cudaDeviceSynchronize(); }
cudaError_t cudaEventQuery(cudaEvent_t /*event*/) { return cudaDeviceSynchronize(); }

cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end) {
  return serve([&] {
    if (!event_behind(start).recorded || !event_behind(end).recorded) {
      throw Refusal(cudaErrorInvalidResourceHandle, "one of the two events was never recorded");
    }
    *ms = NAN;
    static bool said = false;
    if (!std::exchange(said, true))
      std::fputs("emulator: nothing was timed, so cudaEventElapsedTime gives NaN\n", stderr);
  });
}
}

}  // namespace ladder::emulator
